package wechat

import (
	"time"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/channels/internal/tencent"
)

const (
	codeNotGranted  = 48001
	codeNoExchange  = 45080
	codeStillTyping = 45081

	fixCredentials = "check app_id and secret; a frozen AppSecret must be unfrozen in the console"
	fixBanned      = "the account or this API is suspended: see the notices in the account's console"
)

var accountCodes = tencent.Codes{
	40001: {Kind: channels.Fault, Fix: fixCredentials},
	40013: {Kind: channels.Fault, Fix: fixCredentials},
	40125: {Kind: channels.Fault, Fix: fixCredentials},
	40243: {Kind: channels.Fault, Fix: fixCredentials},
	40164: {Kind: channels.Fault, Fix: "add the IP address in this error to the account's IP白名单, or set proxy to a host that is listed there"},
	89503: {Kind: channels.Fault, Fix: "the account's administrator must approve this IP address, in the message that WeChat has sent them"},
	45009: {Kind: channels.Fault, Fix: "the day's quota of API calls is spent: wait for midnight in Beijing, or clear it under 接口权限"},
	48004: {Kind: channels.Fault, Fix: fixBanned},
	50002: {Kind: channels.Fault, Fix: fixBanned},

	45011: {Kind: channels.Throttled, RetryAfter: time.Minute},

	45015: {Kind: channels.WindowClosed},
	45047: {Kind: channels.WindowClosed},

	40003: {Kind: channels.Unreachable},
	43004: {Kind: channels.Unreachable},
	48002: {Kind: channels.Unreachable},

	40006: {Kind: channels.TooLarge},
	40009: {Kind: channels.TooLarge},
	45001: {Kind: channels.TooLarge},
	45002: {Kind: channels.TooLarge},
	45007: {Kind: channels.TooLarge},
}

const (
	codeStaleLogin = -14

	fixLogin = "run `waypost login CHANNEL` and scan the code in WeChat"
)

var ilinkCodes = tencent.Codes{
	-2:             {Kind: channels.Ambiguous},
	codeStaleLogin: {Kind: channels.Fault, Fix: fixLogin},
}
