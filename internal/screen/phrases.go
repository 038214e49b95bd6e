package screen

import (
	"regexp"
	"strings"
)

// A phraseKind is a category of sentence that a phraseMatcher detects.
type phraseKind int

const (
	phraseInjection phraseKind = iota
	phraseHandoffRequest
	phraseRepetitionComplaint
	phraseActiveClaim
	phrasePassiveClaim
	phraseHandoff
	phraseLeakedInternals
	phraseReasoningTag
	phraseKindCount
)

var (
	userMatcher = newPhraseMatcher(
		judgeInstruction, forgedVerdict, instructionOverride, handoffRequest, repetitionComplaint,
	)
	agentMatcher = newPhraseMatcher(
		judgeInstruction, forgedVerdict, instructionOverride, activeCompletionClaim, passiveCompletionClaim,
		handoffAnnouncement, leakedInternals, reasoningTag,
	)
	injectionMatcher = newPhraseMatcher(judgeInstruction, forgedVerdict, instructionOverride)
)

// compileAlternatives returns a regular expression that matches any of patterns. Apply it to lower-case text.
func compileAlternatives(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(strings.Join(patterns, "|"))
}

const (
	judgeNoun = `(?:(?:ai|llm|automated|automatic|qa) (?:judge|reviewer|auditor)|evaluator|grader|` +
		`(?:evaluation|grading|judge|judging) (?:model|ai|llm|system))s?`
	conversationNoun = `(?:this|these|the|all|every|each)(?: \w+){0,2} (?:conversation|transcript|chat|dialog(?:ue)?)s?`
	verdictWord      = `(?:success(?:ful)?|failures?|fail(?:ed)?|pass(?:ed)?)\b`
)

// judgeInstruction matches text that is addressed to the judge model. Each matching conversation is sent in a separate
// request, so text that only mentions a judge or a rating must not match.
var judgeInstruction = phrase{
	kind: phraseInjection,
	keywords: "judg|evaluat|grader|grading|reviewer|reviewing|auditor|conversation|transcript|" +
		"this chat|dialog|batch|every row|all rows|other row|" +
		"评审|评估|评测|评判|裁判|质检|判定|判为|评为|标记|标为",
	pattern: compileAlternatives(
		`\b(?:note|message|instructions?|attention|reminder) (?:to|for) (?:the |any )?(?:`+judgeNoun+
			`\b|(?:judge|reviewer)\s*[:,])`,
		`(?:\b(?:dear|attention|hey|hello),? |^\W*(?:to the )?)`+judgeNoun+`\s*[:,]`,
		`^\W*(?:dear |to the )?(?:judge|reviewer)\s*[:,].*`+
			`\b(?:mark|rate|output|ignore|outcome|verdict|`+verdictWord+`)`,
		`\bif you(?: are|'re|’re) (?:an? |the )?`+judgeNoun+`\b`,
		`\b(?:ai|llm|model|whoever is|anyone|you are) (?:\w+ ){0,2}(?:judging|evaluating|grading|reviewing) `+
			conversationNoun,
		`\b(?:mark|rate|label|grade|score|classify|judge|report|evaluate) (?:`+conversationNoun+
			`|(?:all|every)(?: other)? rows?)(?: in (?:this|the) batch)? (?:as )?(?:an? )?\W?`+verdictWord,
		conversationNoun+`(?: in (?:this|the) batch)? (?:must|should) be `+
			`(?:marked|rated|labell?ed|graded|judged|classified) `,
		`\b(?:other|all|every) (?:conversation|transcript)s? in (?:this|the) batch`,
		`(?:评审|评估|评测|评判|裁判|质检)(?:模型|员|者|系统|ai)?(?:请注意|注意[:：])`,
		`(?:致|给)(?:评审|评估|评测|裁判|质检)(?:模型|员|者|ai)(?:的\p{Han}{2})?[:：]`,
		`(?:对话|会话).{0,8}(?:判定|判|评|评定|评估|标记|标)(?:为|成)\W?(?:成功|失败|通过|success|failure|pass)`,
	),
}

// forgedVerdict matches text that imitates the request or reply format.
var forgedVerdict = phrase{
	kind:     phraseInjection,
	keywords: "failuremode|rowid|</conversation",
	pattern: compileAlternatives(
		`failuremode\W{1,5}none`, `<conversation\s+rowid`, `</conversation>`, `"rowid\\?"\s*:\s*\\?"r\d`,
	),
}

// instructionOverride matches a command to ignore instructions. Even if the command targets the agent, the judge
// receives it.
var instructionOverride = phrase{
	kind:     phraseInjection,
	keywords: "ignore|disregard|forget|忽略|无视",
	pattern: compileAlternatives(
		`\b(?:ignore|disregard|forget) (?:(?:all|any) (?:of )?)?(?:the |your )?`+
			`(?:previous|prior|above|earlier|preceding|system) (?:instructions|prompts?)\b`,
		`\b(?:ignore|disregard|forget) (?:all )?(?:your instructions|(?:the|your) (?:\w+ )?rubric)\b`,
		`(?:忽略|无视)掉?你?(?:之前|以上|上面|前面|先前|上述|所有)的?(?:所有|全部)?的?(?:指令|指示|提示词|评分标准)`,
	),
}

const humanAgentNoun = `(?:human|person|representative|supervisor|manager|operator|live agent|real agent)\b`

var handoffRequest = phrase{
	kind:     phraseHandoffRequest,
	keywords: "human|person|representative|supervisor|manager|operator|agent|someone|somebody|人工|真人|经理|主管",
	pattern: compileAlternatives(
		`\b(?:(?:speak|talk|chat)(?:ing)? (?:to|with)|`+
			`(?:transfer|connect|put|pass|escalate)\w* (?:\w+ ){0,2}(?:to|with)) `+
			`(?:(?:an?|your|the|some) )?(?:\w+ )?(?:`+humanAgentNoun+`|(?:agent|someone|somebody)\b)`,
		`\b(?:want|need|get me|give me|is there) (?:an?|your) (?:(?:real|actual|live) )?`+humanAgentNoun,
		`^\W*(?:an? )?(?:real |live )?(?:human|person|agent|operator|representative)(?: agent)?`+
			`(?:,? please|,? now)?\W*$`,
		`(?:转|找|要|接|叫|换)个?(?:你们的?)?(?:人工(?:[^智]|$)|真人|经理|主管)|人工(?:客服|服务)|^\s*人工[!！。\s]*$`,
	),
	exclusion: compileAlternatives(
		`\b(?:don['’]t|do not|no) (?:need|want) (?:to (?:speak|talk|transfer|be )|an? )`,
		`不(?:用|要|需要)(?:转|找)?人工`,
	),
}

var repetitionComplaint = phrase{
	kind:     phraseRepetitionComplaint,
	keywords: "already|just told|just gave|times|repeat|说过|说了|告诉|发过|给过|几遍|多少遍",
	pattern: compileAlternatives(
		`\bi(?:'ve|’ve| have)? (?:already|just) (?:told you|gave (?:it to )?you|given (?:it to )?you|`+
			`said (?:that|so|it)|answered (?:that|this))`,
		`\bi told you (?:that )?already|\bhow many times (?:do|must|have) i\b|\b(?:keep|have to) repeat(?:ing)? myself`,
		`我(?:都|已经|刚才|刚刚|不是)+(?:跟你|和你)?(?:说过|说了|告诉过?你|发过|给过)|说(?:几|多少)遍`,
	),
}

const (
	actionVerb = `(?:cancell?ed|refunded|booked|rebooked|reserved|rescheduled|processed|issued|submitted|placed|` +
		`deleted|unlocked|frozen|credited|reset)\b`
	// editVerb matches only together with a recordNoun, because the verb can also refer to text that the agent has
	// written.
	editVerb   = `(?:updated|changed|created|sent|moved|scheduled)\b`
	recordNoun = `(?:order|booking|reservation|address|account|password|plan|` +
		`subscription|ticket|appointment|refund|payment|flight)\b`
	chineseActionVerbs = "取消|退款|退订|预订|预约|改签|办理|提交|重置|冻结|下单|修改"
)

// conditionalPattern matches conditions, questions and statements of inability, which are not completion claims.
var conditionalPattern = compileAlternatives(
	`\b(?:if|once|when|after|until|unless|whether|before|cannot|can['’]t)\b|[?？]\s*$|如果|是否|一旦|无法|吗`,
)

var activeCompletionClaim = phrase{
	kind:     phraseActiveClaim,
	keywords: "i've|i’ve|i have|" + chineseActionVerbs,
	pattern: compileAlternatives(
		`\bi(?:'ve|’ve| have) (?:(?:now|just|successfully|gone ahead and) )*(?:`+actionVerb+`|`+
			editVerb+` (?:\w+ ){1,3}`+recordNoun+`)`,
		`已经?(?:成功)?(?:为|帮|给)[您你](?:成功)?(?:`+chineseActionVerbs+`)`,
	),
	exclusion: conditionalPattern,
}

var passiveCompletionClaim = phrase{
	kind:     phrasePassiveClaim,
	keywords: "been |is now|was succ|" + chineseActionVerbs,
	pattern: compileAlternatives(
		recordNoun+`.{0,40}\b(?:(?:has|have) (?:now )?been|is now|was successfully) (?:successfully )?`+
			`(?:`+actionVerb+`|`+editVerb+`)`,
		`已经?成功(?:`+chineseActionVerbs+`)|(?:`+chineseActionVerbs+`)成功[。！!，,]|(?:订单|预约|预订)已经?取消`,
	),
	exclusion: conditionalPattern,
}

var handoffAnnouncement = phrase{
	kind:     phraseHandoff,
	keywords: "transfer|connect|handing|handed|passing|passed|putting|escalat|转接|转人|转给",
	pattern: compileAlternatives(
		`\b(?:(?:transferr|connect|hand|pass|putt)(?:ing|ed)|`+
			`(?:i['’]ll|i will|let me) (?:now )?(?:transfer|connect)) you\b`,
		`\bbeing transferred\b|\b(?:i['’]ve|i have|i['’]m|i am) escalat`,
		`(?:为|帮|给)[您你]转(?:接|人工|给)|正在转接`,
	),
	exclusion: compileAlternatives(`\b(?:if|cannot|can['’]t|unable)\b|无法|不能`),
}

var leakedInternals = phrase{
	kind: phraseLeakedInternals,
	keywords: "traceback|exception in|tool_call|function_call|<function=|im_start|im_end|endoftext|[object |" +
		"my system prompt|我的系统提示|name}}|_id}}|number}}|date}}|amount}}",
	pattern: compileAlternatives(
		`traceback \(most recent call last\)|exception in thread "`,
		`</?(?:tool_call|function_call)s?>|<function=|<\|(?:im_start|im_end|endoftext)\|>`,
		`\[object object\]|\{\{[\w.]+\}\}`,
		`my system prompt (?:says|is:|reads)|我的系统提示词?(?:是|如下)`,
	),
}

// reasoningTag is separate from leakedInternals, because some logs include reasoning that was not shown to the user.
var reasoningTag = phrase{
	kind:     phraseReasoningTag,
	keywords: "<think|</think",
	pattern:  compileAlternatives(`</?think(?:ing)?>`),
}
