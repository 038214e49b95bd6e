package screen

import (
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

func TestClassifyTool(t *testing.T) {
	for name, expected := range map[string]toolEffect{
		"get_refund_status":        effectRead,
		"orders.cancelOrder":       effectWrite,
		"SEND-EMAIL":               effectWrite,
		"取消订单":                     effectWrite,
		"查询退款":                     effectRead,
		"transfer_funds":           effectWrite,
		"transfer_to_savings":      effectWrite,
		"transfer_to_human_agents": effectHandoff,
		"transferToBillingAgent":   effectHandoff,
		"escalate_ticket":          effectHandoff,
		"hand_off":                 effectHandoff,
		"转人工":                      effectHandoff,
		"search_human_resources":   effectRead,
		"bash":                     effectUnknown,
		"":                         effectUnknown,
	} {
		testutil.AssertEqual(t, "effect of "+name, expected, classifyTool(name))
	}
}
