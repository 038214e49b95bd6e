package web

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/server/problem"
	"github.com/checkup/checkup/internal/text"
)

// dateTimeLocalLayout is the format of an input element of type datetime-local.
const dateTimeLocalLayout = "2006-01-02T15:04"

// An itemForm is a submitted form of an item's page.
type itemForm struct {
	app    *app.App
	item   *domain.ItemDetail
	values url.Values
}

// An itemOperation is one value of the form parameter "operation".
type itemOperation struct {
	// apply returns the id of the item to show next.
	apply        func(form itemForm, ctx context.Context) (nextItemID string, err error)
	confirmation string
}

var itemOperations = map[string]itemOperation{
	"resolve":         {itemForm.resolveItem, "The fix is recorded. The conversations after it decide the state."},
	"ignore":          {itemForm.ignoreItem, "The item is ignored. It still collects findings."},
	"reopen":          {itemForm.reopenItem, "The item is open again."},
	"edit":            {itemForm.editItem, "Your changes are saved."},
	"merge":           {itemForm.mergeItem, "The other item was merged into this one."},
	"accept-proposal": {itemForm.acceptProposal, "The other item was merged into this one."},
	"split":           {itemForm.splitItem, "This new item holds the cases that you selected."},
	"move":            {itemForm.moveFindings, "The cases that you selected were moved."},
}

// submitItemForm applies an operation. If the operation is rejected, it responds with the item's page, the error and
// the submitted values.
func (h *Handler) submitItemForm(w http.ResponseWriter, r *http.Request) error {
	operationName := r.PostFormValue("operation")
	operation, isKnown := itemOperations[operationName]
	if !isKnown {
		return problem.NewValidationError("operation %q is unknown: reload the item's page and submit the form again",
			text.TruncateRunes(operationName, maxQuotedRunes))
	}
	item, err := h.app.GetItemDetail(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	nextItemID, err := operation.apply(itemForm{app: h.app, item: item, values: r.PostForm}, r.Context())
	if err == nil {
		// Without a fragment in the redirect target, the browser would reuse the fragment of the form's URL.
		writeRedirect(w, formatItemURL(nextItemID)+"?done="+operationName+"#top")
		return nil
	}
	details := h.convertError(r, err)
	if details.Status >= http.StatusInternalServerError {
		return details
	}
	return h.writeItemPage(w, r, details.Status, itemPage{ItemDetail: item, Submitted: r.PostForm, Problem: details})
}

func (f itemForm) resolveItem(ctx context.Context) (string, error) {
	resolution, err := parseResolution(f.values.Get("at"), f.values.Get("where"))
	if err != nil {
		return "", err
	}
	return f.item.ID, f.app.ResolveItem(ctx, f.item.ID, resolution)
}

// parseResolution returns the Resolution for at, a time in UTC, or for where, a KEY=VALUE pair. If both are empty, it
// returns the zero Resolution.
func parseResolution(at, where string) (domain.Resolution, error) {
	pairs, err := app.ParseWherePairs("the version", []string{where})
	if err != nil {
		return domain.Resolution{}, err
	}
	if at != "" && len(pairs) > 0 {
		return domain.Resolution{}, problem.NewValidationError("both a time and a version are set: clear one of them")
	}
	for key, value := range pairs {
		return domain.Resolution{Key: key, Value: value}, nil
	}
	fixedAt, err := time.Parse(dateTimeLocalLayout, at)
	if err != nil {
		fixedAt, err = app.ParseTime("the time", at)
	}
	return domain.Resolution{At: fixedAt}, err
}

func (f itemForm) ignoreItem(ctx context.Context) (string, error) {
	return f.item.ID, f.app.IgnoreItem(ctx, f.item.ID)
}

func (f itemForm) reopenItem(ctx context.Context) (string, error) {
	return f.item.ID, f.app.ReopenItem(ctx, f.item.ID)
}

// editItem saves only the changed fields, because the model no longer rewrites an item whose text a user has edited.
func (f itemForm) editItem(ctx context.Context) (string, error) {
	edit := domain.ItemEdit{
		Title:     f.getChangedValue("title", f.item.Title),
		Cause:     f.getChangedValue("cause", f.item.Cause),
		Fix:       f.getChangedValue("fix", f.item.Fix),
		TicketURL: f.getChangedValue("ticket", f.item.TicketURL),
	}
	if edit == (domain.ItemEdit{}) {
		return f.item.ID, nil
	}
	return f.item.ID, f.app.EditItem(ctx, f.item.ID, edit)
}

// getChangedValue returns the field called name, or nil if it is absent, equal to storedValue, or equal to the value
// with which the form was rendered. A stale form therefore does not revert a later edit of that field.
func (f itemForm) getChangedValue(name, storedValue string) *string {
	value := normalizeFormText(f.values.Get(name))
	isUnedited := f.values.Has("rendered-"+name) && value == normalizeFormText(f.values.Get("rendered-"+name))
	if !f.values.Has(name) || isUnedited || value == normalizeFormText(storedValue) {
		return nil
	}
	return &value
}

// normalizeFormText trims value, and converts the CRLF line breaks that browsers submit to LF.
func normalizeFormText(value string) string {
	return strings.TrimSpace(strings.ReplaceAll(value, "\r\n", "\n"))
}

// getTargetID returns the item id entered in the text field of the menu called menuName, or else the id selected in the
// menu.
func (f itemForm) getTargetID(menuName string) string {
	return cmp.Or(normalizeFormText(f.values.Get(menuName+"-id")), f.values.Get(menuName))
}

func (f itemForm) mergeItem(ctx context.Context) (string, error) {
	targetID := f.getTargetID("into")
	if targetID == "" {
		return "", problem.NewValidationError("no item is selected: choose the item that replaces this one")
	}
	return targetID, f.app.MergeItem(ctx, f.item.ID, targetID)
}

func (f itemForm) acceptProposal(ctx context.Context) (string, error) {
	return f.item.ID, f.app.MergeItem(ctx, f.values.Get("proposal"), f.item.ID)
}

func (f itemForm) splitItem(ctx context.Context) (string, error) {
	findingIDs, err := f.parseFindingIDs()
	if err != nil {
		return "", err
	}
	return f.app.SplitItem(ctx, f.item.ID, normalizeFormText(f.values.Get("definition")), findingIDs)
}

func (f itemForm) moveFindings(ctx context.Context) (string, error) {
	findingIDs, err := f.parseFindingIDs()
	if err != nil {
		return "", err
	}
	targetID := f.getTargetID("to")
	if targetID == "" {
		return "", problem.NewValidationError("no item is selected: choose the item to which the cases belong")
	}
	return f.item.ID, f.app.MoveFindings(ctx, targetID, findingIDs)
}

func (f itemForm) parseFindingIDs() ([]domain.FindingID, error) {
	if !f.values.Has("finding") {
		return nil, problem.NewValidationError("no case is selected: select at least one in the list above")
	}
	return app.ParseFindingIDs(f.values["finding"])
}
