package agent

import (
	"fmt"
	"hash/crc32"
	"time"

	"github.com/waypost-gateway/waypost/store"
)

// refreshPrompt rebuilds a session's system prompt only if the date or the configured prompt has changed,
// so that not even an upgrade costs the provider's cache. Now is the store's time, which all nodes share.
func refreshPrompt(s *store.Session, configured string, now time.Time) {
	now = now.UTC()
	if key := fmt.Sprintf("%s/%08x", now.Format(time.DateOnly), crc32.ChecksumIEEE([]byte(configured))); key != s.PromptKey {
		s.PromptKey, s.Prompt = key, paragraphs(configured, "Today's date in UTC is "+now.Format("Monday, 2006-01-02")+".")
	}
}
