package format

import (
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
)

// commonProduct contains the names that are not specific to one product.
var commonProduct = product{
	formatAliases: map[string]family{
		"chat":        familyChat,
		"traces":      familyTraces,
		"messages":    familyMessages,
		"exchanges":   familyExchanges,
		"transcripts": familyTranscripts,
	},
	roleNames: map[string][]string{
		domain.RoleSystem: {"system", "系统"},
		domain.RoleUser: {
			"user", "human", "usr", "customer", "client", "visitor", "enduser", "caller", "guest", "prompter",
			"用户", "客户", "顾客", "访客", "买家",
		},
		domain.RoleAssistant: {
			"assistant", "ai", "chatgpt", "bot", "chatbot", "agent", "support",
			"助手", "客服", "机器人", "人工客服", "智能客服", "ai助手", "坐席",
		},
		domain.RoleTool:        {"tool", "ipython", "toolresponse", "toolresult", "functionresponse", "工具"},
		assemble.RoleAmbiguous: {"sys"},
	},
	partTypes: map[partKind][]string{
		partText:       {"text"},
		partToolCall:   {"toolcall"},
		partToolResult: {"functioncallresult", "functionresult"},
		partImage:      {"image"},
		partAudio:      {"audio", "audiourl"},
		partVideo:      {"video", "videourl"},
		partFile:       {"file", "binary", "media"},
	},
}
