package command

import (
	"context"
	"strconv"

	"github.com/waypost-gateway/waypost/gateway/internal/phrase"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/store"
)

const usageDays = 30

var (
	usage = Command{Name: "usage", Run: runUsage,
		Summary: phrase.New("help_usage", "Show the tokens you have used", "查看你的 token 用量")}

	usedToday = phrase.New("used_today",
		"Your tokens today (UTC): {input} in, {output} out.", "你今天（UTC）的 token 用量：输入 {input}，输出 {output}。")
	usedLately = phrase.New("used_lately",
		"In the last {days} days: {input} in, {output} out.", "最近 {days} 天：输入 {input}，输出 {output}。")
	leftToday = phrase.New("left_today",
		"{left} of your {budget} tokens a day are left.", "你每天的额度为 {budget}，今天还剩 {left}。")
	channelLeftToday = phrase.New("channel_left_today",
		"{left} of this bot's {budget} tokens a day are left.", "本机器人每天的总额度为 {budget}，今天还剩 {left}。")
)

func runUsage(ctx context.Context, j *turn.Job, argument string) turn.Outcome {
	if argument != "" {
		return Misused()
	}
	return look(ctx, j, func(tx *store.Tx) string {
		person, n := store.Spender(j.Lead().Person), strconv.Itoa
		used := func(what phrase.Phrase, days int) string {
			spent := tx.Spent(person, days)
			return j.Say(what, "days", n(days), "input", n(spent.Input), "output", n(spent.Output))
		}
		left := func(what phrase.Phrase, who store.Spender, budget int) string {
			spent := tx.Spent(who, 1)
			return j.Say(what, "budget", n(budget), "left", n(max(budget-spent.Input-spent.Output, 0)))
		}
		report := []string{used(usedToday, 1), used(usedLately, usageDays)}
		switch p := j.Profile; {
		case !j.IsAdmin() && p.PersonBudget > 0:
			report = append(report, left(leftToday, person, p.PersonBudget))
		case j.IsAdmin() && p.Budget > 0:
			report = append(report, left(channelLeftToday, store.Spender(p.Name), p.Budget))
		}
		return lines(report...)
	})
}
