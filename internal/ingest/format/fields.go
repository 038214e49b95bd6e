package format

import (
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/record"
)

// Every list in this file contains normalized member names in order of priority.

// fieldKeys contains the names of each field that InputOptions.Map can rename. An empty list disables the field.
type fieldKeys struct {
	id         *record.KeyList
	session    *record.KeyList
	messages   *record.KeyList
	transcript *record.KeyList
	role       *record.KeyList
	content    *record.KeyList
	input      *record.KeyList
	output     *record.KeyList
	startTime  *record.KeyList
	order      *record.KeyList
	document   *record.KeyList
}

var defaultKeys = fieldKeys{
	id: record.ParseKeyList("id uuid customid requestid trajectoryid"),
	session: record.ParseKeyList(`conversationid convid sessionid threadid chatid dialogueid dialogid ticketid
		litellmsessionid conversationuuid sessionuuid 会话id 对话id 会话编号 对话编号 会话号 工单号`),
	messages: record.ParseKeyList(`messages traj trajectory conversations conversation chatmessages history chathistory
		turns dialogue dialog chat contents transcript`),
	transcript: record.ParseKeyList(`transcript conversation dialogue dialog chat chatlog messages text
		对话内容 对话记录 聊天记录`),
	role: record.ParseKeyList(`role from senderrole authorrole speakerrole messagerole sendertype authortype speakertype
		speaker sender author 角色 发送者 发送方 发送人 说话人 发言人`),
	content: record.ParseKeyList(`content parts contents value text message body utterance messagetext messagecontent
		messagebody msg 内容 消息 消息内容 文本`),
	input: record.ParseKeyList(`query question usermessage userinput userquery userprompt customermessage input prompt
		request requestbody inputmessages proxyserverrequest inputs kwargs instruction userquestion usertext message
		requesttext querytext questiontext inputtext prompttext userrequest userutterance usermessages requestmessage
		text user human customer 用户问题 用户提问 用户输入 用户消息 问题 提问 输入 用户`),
	output: record.NewKeyList(concatenateKeys(responseKeys, record.ParseKeyList(`
		responsetext responsetexts outputtext answertext replytext
		completiontext responsemessage responsemessages botresponses agentresponses fulfillmenttext
		answer assistant bot agent ai 答案 客服 机器人`))...),
	startTime: record.ParseKeyList(`startedat starttime createdat timestamp createtime created sentat datetime date
		time ts timestamputc createdatutc timeutc messagetime messagetimestamp requesttimestamp requesttime
		时间 创建时间 发送时间 消息时间 开始时间 日期`),
	order: record.ParseKeyList(`turn turnindex turnidx turnnumber turnno turnid messageindex messageorder sequence seq
		position step 轮次 序号`),
	document: record.ParseKeyList("text content document body"),
}

// responseKeys are the output names that cannot also mean a reference answer or the name of the agent.
var responseKeys = record.ParseKeyList(`response output outputs completion choices responsebody responseobj
	outputmessages assistantmessage assistantresponse assistantreply botresponse botmessage botreply botanswer
	agentresponse agentmessage agentreply airesponse aianswer modelresponse modeloutput modelanswer reply
	ai回答 ai回复 机器人回答 机器人回复 客服回复 模型回答 模型回复 回答 回复 输出`)

// The members of a record or a request.
var (
	systemPromptKeys = record.ParseKeyList("system systemprompt instructions systeminstruction systeminstructions")
	toolListKeys     = record.ParseKeyList("tools functions")
	requestKeys      = record.ParseKeyList("request requestbody kwargs proxyserverrequest")
	userKeys         = record.ParseKeyList("enduser userapikeyenduserid user userid safetyidentifier")
	endTimeKeys      = record.ParseKeyList("endedat endtime endtimeunixnano")
)

// The members of a tool call or a tool result.
var (
	callIDKeys   = record.ParseKeyList("toolcallid tooluseid callid id")
	argumentKeys = record.ParseKeyList(`arguments args input parameters action toolargs toolarguments toolinput
		queries code operation actions servertoolcall`)
	resultKeys = record.ParseKeyList("content output result response servertoolcallresponse tools")
	// flatResultKeys name a tool result that is a member of a message or a column of a row.
	flatResultKeys = record.ParseKeyList("toolresult toolresults tooloutput toolresponse observation")
)

// payloadKeys name the members that contain the messages or the text of a request (the user role) or a response (the
// assistant role).
var payloadKeys = map[string][]string{
	domain.RoleUser: strings.Fields(`messages contents input inputs prompt prompts query question usermessage
		userinput message newmessage task text body kwargs args`),
	domain.RoleAssistant: strings.Fields(`choices generations candidates messages output outputs message response
		answer finaloutput result completion reply content text body`),
}

// concatenateKeys returns the keys of lists in order.
func concatenateKeys(lists ...*record.KeyList) []string {
	var keys []string
	for _, list := range lists {
		keys = append(keys, list.Keys...)
	}
	return keys
}
