package relay

import "time"

// A verdict is what one attempt taught. Its zero value is a success.
type verdict struct {
	reason Reason
	detail string
	// wait is the provider's hint, if it gave one.
	wait time.Duration
	// window is the model's context limit, if the provider stated it.
	window int
	// repair is a change to the request that may cure it, and amount the figure that goes with it.
	repair repair
	amount int
	// final says that the same request would fail in the same way at once.
	final bool
	// overBudget marks a request larger than a whole period's allowance, which no wait cures.
	overBudget bool
}

func (v verdict) failed() bool { return v.reason != "" }

// An action is what follows a failed attempt that no repair cured.
type action int

const (
	// retry tries again quickly and then goes to the next provider. It rests
	// the provider only if a minimal request fails there as well.
	retry action = iota
	// nextKey rests the route.
	nextKey
	// nextProvider rests all the provider's routes.
	nextProvider
	// passOver goes to the next provider and rests nothing: the fault is in this request.
	passOver
	compress
	block
)

type policy struct {
	action action
	// lasting causes do not pass by themselves. The turn never repeats them on
	// a route, and is parked when no other kind is left; otherwise it waits.
	lasting bool
	advice  string
}

var policies = map[Reason]policy{
	RateLimit:  {nextKey, false, "The provider is limiting this key. Turns go on by themselves; add a key or a provider to wait less."},
	Overloaded: {nextProvider, false, "The provider is overloaded. Turns go on by themselves; add a second provider to wait less."},

	ServerError:   {retry, false, "The provider or a proxy in front of it is failing. See its status page, and run `waypost doctor`."},
	Timeout:       {retry, false, "No answer came in time. Run `waypost doctor`; for a slow model, raise timeouts.silence."},
	Network:       {retry, false, "The provider cannot be reached. Check base_url, proxy, DNS and the firewall."},
	StreamDrop:    {retry, false, "Answers are being cut off. Run `waypost doctor`, which finds a proxy that cuts them at a fixed time."},
	EmptyResponse: {retry, false, "The model answered with nothing. If it thinks before it answers, raise max_output; otherwise try another model."},
	Unknown:       {retry, false, "The response was not understood. Read the attempt's detail, and check that base_url and api fit the provider."},

	Billing:        {nextKey, true, "The account has no credit or has reached its spending limit. Top it up or raise the limit, then requeue."},
	Auth:           {nextKey, true, "The credential was refused. Replace the key, or sign in again with `waypost auth login NAME`, then requeue."},
	ModelNotFound:  {nextKey, true, "The model name is wrong, or this key may not use it. Check model and base_url, then requeue."},
	BadCertificate: {nextProvider, true, "The server's certificate is not trusted. Check base_url and the clock, or name your authority's certificate in SSL_CERT_FILE, then requeue."},

	ModelIncompatible:     {passOver, true, "The model lacks something that the request needs, such as tools. Choose another model, then requeue."},
	InvalidRequest:        {passOver, true, "The provider found the request malformed. `waypost replay TURN` shows its complaint; /new in the chat starts afresh."},
	OutputCap:             {passOver, true, "The output limit does not fit the model. Set max_output to the model's own limit, then requeue."},
	ThinkingSignature:     {passOver, true, "The provider rejects the reasoning in the history. Send /new in the chat, or use the model without thinking."},
	MultimodalUnsupported: {passOver, true, "The model does not take this kind of content. Choose one that does, then requeue."},

	ContextOverflow: {compress, false, "The conversation does not fit the model. Set context_window, choose a larger model, or send /new in the chat."},
	LongContextTier: {compress, false, "The plan does not cover prompts this long. Set context_window to 200000, or change the plan."},
	PayloadTooLarge: {compress, false, "The request is too large for the provider or a proxy in front of it. Raise that limit, or send /new in the chat."},

	ContentPolicy: {block, false, "The provider's content policy refused the text. The user should rephrase it or send /new."},
}

// Advice tells an operator what to do about r. It is empty for a value that is none of the reasons.
func (r Reason) Advice() string { return policies[r].advice }

func (r Reason) lasting() bool { return policies[r].lasting }

func (v verdict) action() action {
	a := policies[v.reason].action
	switch {
	case v.overBudget:
		return passOver
	case a == retry && v.wait > 0 && v.reason != Timeout:
		// A server that says when to come back speaks for all its requests.
		return nextProvider
	case v.reason == OutputCap && v.window > 0:
		return compress
	}
	return a
}

func (v verdict) failure(o Outcome) *Failure {
	return &Failure{Outcome: o, Reason: v.reason, Detail: v.detail, ContextLimit: v.window}
}
