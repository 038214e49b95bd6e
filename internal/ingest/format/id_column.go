package format

import (
	"maps"
	"slices"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// This file detects a conversation id column with an unknown name, so that several conversations are not read as one.

const (
	minIDColumnMessages = 3
	maxIDValueBytes     = 100
)

// A columnUsage summarizes the values of one unconsumed member over a sequence of messages.
type columnUsage struct {
	messageCount int
	rolesByValue map[string]roleUsage
}

type roleUsage struct {
	hasUser      bool
	hasAssistant bool
}

// CheckUnkeyedRows returns an error if the metadata of rows, which have no conversation id, has a probable id column.
func (m *Mapping) CheckUnkeyedRows(rows []*assemble.Fragment) error {
	return m.checkIDColumn(len(rows), func(index int) (*record.Node, []domain.Message) {
		return record.ParseJSON(rows[index].Metadata), rows[index].Input
	})
}

// checkMessageArray is CheckUnkeyedRows for the items of array. It applies only if each item produced exactly one
// element of messages.
func (m *Mapping) checkMessageArray(array *record.Node, messages []domain.Message) error {
	if len(array.Children) != len(messages) {
		return nil
	}
	return m.checkIDColumn(len(messages), func(index int) (*record.Node, []domain.Message) {
		return array.GetItem(index), messages[index : index+1]
	})
}

// checkIDColumn returns an error if all rowCount rows have a column in which at least two values occur with both a
// user and an assistant message. getRow returns the members and the messages of a row.
func (m *Mapping) checkIDColumn(rowCount int, getRow func(index int) (*record.Node, []domain.Message)) error {
	if len(m.keys.session.Keys) == 0 || rowCount < minIDColumnMessages {
		return nil
	}
	usageByName := map[string]*columnUsage{}
	for index := range rowCount {
		row, messages := getRow(index)
		if len(messages) == 0 {
			continue
		}
		for member := range row.YieldChildren {
			value := m.getIDCandidate(member)
			if value == "" {
				continue
			}
			name := string(member.Name)
			if usageByName[name] == nil && index == 0 {
				usageByName[name] = &columnUsage{rolesByValue: map[string]roleUsage{}}
			}
			// A column that is missing from an earlier row is not a candidate for the id column.
			if usage := usageByName[name]; usage != nil && usage.messageCount >= index {
				usage.addMessage(value, messages[len(messages)-1].Role)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(usageByName)) {
		usage := usageByName[name]
		if usage.messageCount == rowCount && usage.countValuesWithBothRoles() > 1 && record.IsLabel(name) {
			return domain.NewRejectionError(domain.RejectionUnmappedIDColumn, []string{name},
				"%d messages have no conversation id, but %q may be one", rowCount, name)
		}
	}
	return nil
}

// getIDCandidate returns the value of member if it can be a conversation id, and otherwise "".
func (m *Mapping) getIDCandidate(member *record.Node) string {
	isSortColumn := m.keys.startTime.ContainsKey(member.Key) || m.keys.order.ContainsKey(member.Key)
	if member.Consumed || isSortColumn {
		return ""
	}
	value := member.GetScalar()
	if len(value) > maxIDValueBytes {
		return ""
	}
	return value
}

func (u *columnUsage) addMessage(value, role string) {
	roles := u.rolesByValue[value]
	roles.hasUser = roles.hasUser || role == domain.RoleUser
	roles.hasAssistant = roles.hasAssistant || role == domain.RoleAssistant
	u.rolesByValue[value] = roles
	u.messageCount++
}

// countValuesWithBothRoles returns the number of values that occur with both a user and an assistant message.
func (u *columnUsage) countValuesWithBothRoles() int {
	count := 0
	for _, roles := range u.rolesByValue {
		if roles.hasUser && roles.hasAssistant {
			count++
		}
	}
	return count
}
