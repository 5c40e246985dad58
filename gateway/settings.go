package gateway

import (
	"fmt"
	"time"
)

// Settings is the part of the configuration that holds for all channels.
type Settings struct {
	// Workers bounds the turns that run at once on this node.
	Workers int `yaml:"workers"`
	// MaxWait is how long a turn waits for a provider or a platform before it is stuck.
	MaxWait      time.Duration `yaml:"max_wait"`
	SystemPrompt string        `yaml:"system_prompt"`
}

// Default sets the values that hold where the configuration is silent.
func (s *Settings) Default() {
	s.Workers = 256
	s.MaxWait = 24 * time.Hour
	s.SystemPrompt = "You are a helpful assistant in a chat. Answer in the user's language."
}

// Check reports each key whose value cannot work.
func (s *Settings) Check(report func(key, problem string)) {
	if s.Workers < 1 {
		report("workers", "must be at least 1")
	}
	if s.MaxWait <= 0 {
		report("max_wait", "must be longer than zero, such as 24h")
	}
}

// ChannelSettings is what the gateway needs to know about a channel of any type.
type ChannelSettings struct {
	Name string `yaml:"name"`
	// Allow lists the senders who may talk to the bot; "*" is everyone.
	Allow []string `yaml:"allow"`
	// SendRate, in sends a second, replaces all built-in pacing when set.
	SendRate float64 `yaml:"send_rate"`
	// SystemPrompt and Providers replace the general prompt and order when set.
	SystemPrompt string   `yaml:"system_prompt"`
	Providers    []string `yaml:"providers"`
}

// Check reports each key whose value cannot work.
func (s *ChannelSettings) Check(report func(key, problem string)) {
	if s.SendRate < 0 {
		report("send_rate", fmt.Sprintf("is %v, but must be above zero, or left out", s.SendRate))
	}
}
