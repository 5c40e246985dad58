package store

import "testing"

func taskIDs(tasks []Task) (all []TaskID) {
	for _, t := range tasks {
		all = append(all, t.ID)
	}
	return all
}

// addJobs gives a person a task in each standing, a schedule that goes on, and one that has ended.
func (f *fixture) addJobs(who PersonID) {
	f.write(func(tx *Tx) {
		c := ConversationID(who)
		for _, t := range []struct {
			id     TaskID
			state  State
			ending Ending
		}{{"unstarted", "", ""}, {"stuck", Stuck, ""}, {"blocked", Done, Blocked}, {"completed", Done, Completed}, {"cancelled", Cancelled, ""}} {
			task := Task{ID: t.id + TaskID(who[3:]), Owner: who, Conversation: c, Ending: t.ending}
			if t.state != "" {
				task.Turn = TurnID(task.ID)
				tx.AddTurn(Turn{ID: task.Turn, Conversation: Side(c, string(task.ID)), Person: who, State: t.state})
			}
			tx.AddTask(task)
			tx.SaveSession(Session{ID: SessionID(task.ID), Owner: task.ID.Owner()})
		}
		for _, s := range []Schedule{{ID: "daily", NextAt: tx.now}, {ID: "once", EndedAt: tx.now}} {
			s.ID, s.Owner, s.Conversation = s.ID+ScheduleID(who[3:]), who, c
			tx.SaveSchedule(s)
			tx.SaveSlot(Slot{Schedule: s.ID, N: 1, At: tx.now})
		}
	})
}

func (f *fixture) expectJobs(tasks, schedules, slots int64) {
	f.t.Helper()
	rows := f.rows()
	equal(f.t, "tasks, their sessions, schedules and slots",
		[]int64{rows["tasks"], rows["sessions"], rows["schedules"], rows["slots"]}, []int64{tasks, tasks, schedules, slots})
}

func TestRetentionAndErasingReachJobs(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.addJobs("tg:1")
		f.addJobs("tg:2")
		keep := keepAWeek
		keep.Sessions = 100 * aDay
		f.expire(keep)
		f.expectJobs(10, 4, 4)
		f.erase("tg:2")
		f.expectJobs(5, 2, 2)

		open := func(tx *Tx) []Task { return tx.Tasks(TaskFilter{Open: true}, 10) }
		equal(t, "open", taskIDs(read(f, open)), []TaskID{"blocked1", "stuck1", "unstarted1"})
		for want, filter := range map[TaskID]TaskFilter{"completed1": {Completed: true}, "cancelled1": {Cancelled: true}} {
			equal(t, "selected", taskIDs(read(f, func(tx *Tx) []Task { return tx.Tasks(filter, 10) })), []TaskID{want})
		}
		f.advance(8 * aDay)
		f.expire(keep)
		f.expectJobs(3, 1, 0)
		equal(t, "open", taskIDs(read(f, open)), []TaskID{"blocked1", "stuck1", "unstarted1"})
	})
}

func TestTrimmingSlotsSparesTheLastRun(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		s := Schedule{ID: "s", ScheduleDetails: ScheduleDetails{Slots: SlotsKept + 5, Run: 2}}
		f.write(func(tx *Tx) {
			for n := range s.Slots {
				tx.SaveSlot(Slot{Schedule: s.ID, N: n + 1})
			}
			tx.TrimSlots(s)
		})
		slots := read(f, func(tx *Tx) []Slot { return tx.Slots(s.ID) })
		equal(t, "count and oldest", []int64{int64(len(slots)), slots[len(slots)-1].N}, []int64{SlotsKept + 1, 2})
	})
}
