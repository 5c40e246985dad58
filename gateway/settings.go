package gateway

import (
	"fmt"
	"slices"
	"time"

	"github.com/waypost-gateway/waypost/gateway/internal/agent"
	"github.com/waypost-gateway/waypost/gateway/internal/alert"
	"github.com/waypost-gateway/waypost/gateway/internal/command"
	"github.com/waypost-gateway/waypost/gateway/internal/phrase"
	"github.com/waypost-gateway/waypost/gateway/internal/schedule"
	"github.com/waypost-gateway/waypost/gateway/internal/upkeep"
)

// Settings is the part of the configuration that holds for all channels.
type Settings struct {
	// Workers bounds the turns that run at once on this node.
	Workers int `yaml:"workers"`
	// MaxWait is how long a turn waits for a provider or a platform before it is stuck.
	MaxWait      time.Duration `yaml:"max_wait"`
	SystemPrompt string        `yaml:"system_prompt"`
	// Phrases rewords what the gateway itself says.
	Phrases phrase.Book `yaml:"phrases"`

	Agent    agent.Config    `yaml:",inline"`
	Sessions command.Config  `yaml:",inline"`
	Jobs     schedule.Config `yaml:",inline"`
	Alerts   alert.Config    `yaml:"alerts"`
	Upkeep   upkeep.Config   `yaml:",inline"`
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
	// AllowGroups, if set, lists the only groups in which the bot answers; there it answers every member.
	AllowGroups []string `yaml:"allow_groups"`
	// Admins are allowed, are free of the limits on a person, and get more tools and commands.
	Admins []string `yaml:"admins"`
	// AnswerAll makes the bot answer in a group even when it is not addressed.
	AnswerAll bool `yaml:"answer_all"`

	// These limits are off at zero. The first two are for each person.
	MessagesPerMinute  int `yaml:"messages_per_minute"`
	PersonTokensPerDay int `yaml:"person_tokens_per_day"`
	TokensPerDay       int `yaml:"tokens_per_day"`
	// SendRate, in sends a second, replaces all built-in pacing when set.
	SendRate float64 `yaml:"send_rate"`

	// SystemPrompt and Providers replace the general prompt and order when set.
	SystemPrompt string   `yaml:"system_prompt"`
	Providers    []string `yaml:"providers" names:"provider"`
	// Language, "en" or "zh", fixes the language of what the gateway itself says.
	Language string `yaml:"language"`
	// Phrases goes before the general rewording.
	Phrases phrase.Book `yaml:"phrases"`
}

// Default sets the values that hold where the configuration is silent.
func (s *ChannelSettings) Default() { s.MessagesPerMinute = 120 }

// Check reports each key whose value cannot work.
func (s *ChannelSettings) Check(report func(key, problem string)) {
	if s.SendRate < 0 {
		report("send_rate", fmt.Sprintf("is %v, but must be above zero, or left out", s.SendRate))
	}
	for key, limit := range map[string]int{
		"messages_per_minute": s.MessagesPerMinute, "person_tokens_per_day": s.PersonTokensPerDay, "tokens_per_day": s.TokensPerDay,
	} {
		if limit < 0 {
			report(key, "must not be negative; 0 means no limit")
		}
	}
	if l := phrase.Language(s.Language); l != "" && l != phrase.English && l != phrase.Chinese {
		report("language", `must be "en" or "zh", or left out so that it follows each user`)
	}
}

// Warnings lists what is valid, but probably not what the operator wants.
func (s *ChannelSettings) Warnings() []string {
	var all []string
	if everyone(s.Allow, s.AllowGroups) && s.TokensPerDay == 0 {
		all = append(all, "is open to everyone and has no tokens_per_day, so strangers can run up your bill")
	}
	if everyone(s.Admins) {
		all = append(all, `has "*" in admins, so anyone can use the admins' tools and commands`)
	}
	return all
}

func everyone(lists ...[]string) bool { return slices.Contains(slices.Concat(lists...), "*") }
