// Package relay is a provider client that falls back across providers and
// keys, rests those that refuse, and ends every request in a typed outcome.
package relay
