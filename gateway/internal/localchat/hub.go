// Package localchat is the built-in channels of the console and the terminal.
package localchat

// A Hub joins the built-in channels to those who watch them.
type Hub struct{}
