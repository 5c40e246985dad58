package gateway

import (
	"maps"

	"github.com/waypost-gateway/waypost/gateway/internal/schedule"
	"github.com/waypost-gateway/waypost/gateway/internal/task"
)

type jobSettings = schedule.Config

func (f *features) plugJobs() {
	schedules, tasks := schedule.New(f.host, f.agent), task.New(f.host, f.agent)
	f.handlers[schedule.Prompted], f.handlers[schedule.Scripted] = schedules.RunPrompt, schedules.RunScript
	maps.Copy(f.handlers, tasks.Handlers())
	f.agent.AddTools(schedules.Tool(), task.Tool())
	f.commands.Add(schedule.Command(), task.Command())
	f.commands.Cover(tasks)
	f.routes = append(f.routes, schedules.Mount, tasks.Mount)
	f.loops = append(f.loops, schedules.Run)
	f.configurers = append(f.configurers, func(s Settings) {
		schedules.Configure(s.Jobs)
		tasks.Configure(s.Agent.Hooks)
	})
}
