package analysis

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/search"
	"github.com/checkup/checkup/status"
	"github.com/checkup/checkup/store"
)

// A searchScope holds the validated filters of a search.Request.
type searchScope struct {
	agent string
	// conversationQuery holds the conditions on the id and the metadata.
	conversationQuery store.ResultQuery
	// requiresInstance is true if a match must have a row in one of taskGroups.
	requiresInstance bool
	taskGroups       []taskGroup
}

// A taskGroup holds the tasks for which a filter translates to the same query. A nil taskIDs selects all tasks.
type taskGroup struct {
	taskIDs []int64
	query   store.ResultQuery
}

// buildSearchScope validates the filters of request. A rubric defines the valid failure modes and fields, so a filter
// is an error only if it is invalid for every task.
func (a *Analyzer) buildSearchScope(ctx context.Context, request search.Request) (searchScope, error) {
	rowFilter := request.Filter
	conversationFilter := domain.ResultFilter{
		ConversationID: rowFilter.ConversationID,
		IDContains:     rowFilter.IDContains,
		Where:          rowFilter.Where,
	}
	rowFilter.ConversationID = ""
	rowFilter.IDContains = ""
	rowFilter.Where = nil
	if len(rowFilter.Fields) == 0 {
		rowFilter.Fields = nil
	}
	conversationQuery, err := a.buildResultQuery(ctx, domain.Task{}, conversationFilter)
	if err != nil {
		return searchScope{}, err
	}
	scope := searchScope{agent: request.Agent, conversationQuery: conversationQuery}
	scope.requiresInstance = request.TaskID != 0 || !reflect.ValueOf(rowFilter).IsZero()
	if !scope.requiresInstance {
		scope.taskGroups = []taskGroup{{}}
		return scope, nil
	}
	tasks, err := a.listSearchedTasks(ctx, request.TaskID)
	if err != nil {
		return searchScope{}, err
	}
	scope.taskGroups, err = a.groupTasksByQuery(ctx, tasks, rowFilter)
	return scope, err
}

// listSearchedTasks returns the task with taskID, or all tasks if taskID is 0.
func (a *Analyzer) listSearchedTasks(ctx context.Context, taskID int64) ([]domain.Task, error) {
	if taskID != 0 {
		task, err := a.db.GetTask(ctx, taskID)
		return []domain.Task{task}, err
	}
	tasks, err := a.db.ListTasks(ctx, domain.TaskFilter{})
	if err == nil && len(tasks) == 0 {
		return nil, domain.Errorf(domain.CodeInvalid,
			"the filter applies to diagnosed rows, and there is no task: remove the filter, or use `checkup run`")
	}
	return tasks, err
}

// groupTasksByQuery builds the query for filter once per judge, and omits the tasks for which filter is invalid.
func (a *Analyzer) groupTasksByQuery(
	ctx context.Context, tasks []domain.Task, filter domain.ResultFilter,
) ([]taskGroup, error) {
	var groups []taskGroup
	// A question has none of the fields of a diagnosis, so its error is the least helpful.
	var firstErr, questionErr error
	groupIndexByJudge := map[int64]int{}
	errorByJudge := map[int64]error{}
	for _, task := range tasks {
		index, hasGroup := groupIndexByJudge[task.Judge.ID]
		// buildResultQuery also applies the reviews of an unfinished task.
		if errorByJudge[task.Judge.ID] == nil && (!hasGroup || task.Stage != status.Done) {
			query, err := a.buildResultQuery(ctx, task, filter)
			if task.Judge.IsQuestion() {
				questionErr = cmp.Or(questionErr, err)
			} else {
				firstErr = cmp.Or(firstErr, err)
			}
			switch {
			case domain.HasCode(err, domain.CodeNotFound):
				continue
			case domain.HasCode(err, domain.CodeInvalid):
				errorByJudge[task.Judge.ID] = err
				continue
			case err != nil:
				return nil, err
			}
			query.TaskID = 0
			hasEqualQuery := func(group taskGroup) bool { return reflect.DeepEqual(group.query, query) }
			index = slices.IndexFunc(groups, hasEqualQuery)
			if index < 0 {
				index = len(groups)
				groups = append(groups, taskGroup{query: query})
			}
			groupIndexByJudge[task.Judge.ID] = index
			hasGroup = true
		}
		if hasGroup {
			groups[index].taskIDs = append(groups[index].taskIDs, task.ID)
		}
	}
	if len(groups) == 0 {
		return nil, cmp.Or(firstErr, questionErr)
	}
	return groups, nil
}

// listTaskIDs returns the tasks of s, or nil if s does not require an instance.
func (s searchScope) listTaskIDs() []int64 {
	var taskIDs []int64
	for _, group := range s.taskGroups {
		taskIDs = append(taskIDs, group.taskIDs...)
	}
	return taskIDs
}
