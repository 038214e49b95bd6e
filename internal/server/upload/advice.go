package upload

import "github.com/checkup/checkup/internal/domain"

// parameterAdviceByKind maps a rejection kind to the advice for an API client, which refers to the fields of
// Parameters.
var parameterAdviceByKind = map[domain.RejectionKind]string{
	domain.RejectionUnknownSpeaker:     "add the query parameter role=NAME=user or role=NAME=assistant",
	domain.RejectionNoTurns:            "name the speakers with the query parameter role=NAME=user",
	domain.RejectionNoRole:             "name the role field with the query parameter map=role=NAME",
	domain.RejectionUnknownFields:      "name your fields with the query parameter map=FIELD=NAME",
	domain.RejectionMissingMappedField: "correct the name in the query parameter map",
	domain.RejectionInvalidMessageList: "name those fields with the query parameter map=role=NAME,content=NAME",
	domain.RejectionNoDocument:         "name its field with the query parameter map=text=NAME",
	domain.RejectionFormatMismatch:     "remove the query parameter format",
	domain.RejectionNoConversationID:   "name the column of conversation ids with the query parameter map=session=NAME",
	domain.RejectionUnmappedIDColumn: "select it with the query parameter map=session=NAME, " +
		"or read them as one conversation with map=session=",
	domain.RejectionAmbiguousDate: "select the order with the query parameter dates=dmy or dates=mdy",
	domain.RejectionInvalidTime: "use a format such as 2024-05-31 14:00:00, " +
		"or ignore times with the query parameter map=time=",
	domain.RejectionUnknownZone: "write an offset such as +01:00, or add a query parameter such as zone=Asia/Kolkata",
}
