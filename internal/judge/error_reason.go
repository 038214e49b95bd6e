package judge

import (
	"slices"

	"github.com/checkup/checkup/internal/domain"
)

// addErrorReason returns actions with reason set in each FAILED result and in each resend. reason is the provider's
// masked error for a failed request, and may be empty.
func addErrorReason(actions Actions, reason string) Actions {
	if reason == "" {
		return actions
	}
	for index := range actions.Send {
		actions.Send[index].SizeErrorReason = reason
	}
	for index := range actions.Save {
		result := &actions.Save[index]
		if len(result.RepairErrors) == 0 {
			result.FirstErrors = []domain.ValidationMessage{{Kind: string(result.ErrorCode), Message: reason}}
			continue
		}
		result.RepairErrors = slices.Clone(result.RepairErrors)
		result.RepairErrors[0].Message = domain.AppendReason(result.RepairErrors[0].Message, reason)
	}
	return actions
}
