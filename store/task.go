package store

import (
	"time"

	"github.com/waypost-gateway/waypost/channels"
)

// An Ending is how a run of unattended work ended.
type Ending string

// The endings.
const (
	Completed Ending = "completed"
	// Blocked work needs something from a person.
	Blocked Ending = "blocked"
	// Walled work was turned away, and is not at fault.
	Walled    Ending = "walled"
	Failed    Ending = "failed"
	NoVerdict Ending = "no_verdict"
	// Claimed work says that it is completed or blocked, and its judge has yet to agree.
	Claimed Ending = "claimed"
	// SentBack is a judge's refusal of a claim.
	SentBack Ending = "sent_back"
	// Withdrawn is the ending of a task that was cancelled.
	Withdrawn Ending = "cancelled"
)

// A Receipt is the record of how a run ended.
type Receipt struct {
	Ending Ending    `json:"ending"`
	Turn   TurnID    `json:"turn,omitempty"`
	At     time.Time `json:"at"`
	Reason Reason    `json:"reason,omitempty"`
	// Detail is for operators.
	Detail  string    `json:"detail,omitempty"`
	NextTry time.Time `json:"next_try,omitzero"`
	// Judge says that the run was the judge's.
	Judge bool `json:"judge,omitempty"`
	// Repeats counts the runs just before this one that ended the same way.
	Repeats int `json:"repeats,omitempty"`
}

// A TaskID is the name that an operator gave, or a short one that is made up.
type TaskID string

// Owner is whom the task's session belongs to, so that no person's list has it.
func (id TaskID) Owner() Owner { return Owner("task/" + id) }

// A Task is work that runs in the background, and reports to a conversation. It is under that conversation's lock.
type Task struct {
	// Seq rises with creation. It is 0 until the task has been read from the store.
	Seq int64
	ID  TaskID
	// Owner is whose tools, files and budget it uses. An operator's task may have none.
	Owner        PersonID
	Conversation ConversationID
	// Turn is the latest; empty until the task starts.
	Turn TurnID
	// Ending is Completed, Blocked or Withdrawn. While it is empty, the task stands where its turn does.
	Ending               Ending
	CreatedAt, UpdatedAt time.Time
	TaskDetails
}

// TaskDetails is the part of a [Task] that no query looks at.
type TaskDetails struct {
	Prompt string `json:"prompt"`
	Goal   string `json:"goal,omitempty"`
	// Budget bounds Spent, the turns of work since the task was started or unblocked.
	Budget int `json:"budget"`
	Spent  int `json:"spent,omitempty"`
	// After lists the tasks that it waits for, and Inputs has the results of those that are completed.
	After  []TaskID          `json:"after,omitempty"`
	Inputs map[TaskID]string `json:"inputs,omitempty"`

	Failures int       `json:"failures,omitempty"`
	Claim    Claim     `json:"claim,omitzero"`
	Receipts []Receipt `json:"receipts,omitempty"`
}

// A Claim is a task's own word that it is Completed or Blocked, with its report.
type Claim struct {
	Ending Ending       `json:"ending,omitempty"`
	Report string       `json:"report,omitempty"`
	Files  []ReportFile `json:"files,omitempty"`
	// Unjudged counts the times that the judge has given no verdict on it.
	Unjudged int `json:"unjudged,omitempty"`
}

// A ReportFile goes out with a task's report.
type ReportFile struct {
	File channels.File `json:"file"`
	Blob BlobID        `json:"blob"`
}

const (
	taskColumns = `id, owner, conversation, turn, ending, created_at, updated_at, details`
	selectTasks = `SELECT seq, ` + taskColumns + ` FROM tasks `
	// A task whose turn was cancelled is over, though nothing has told it so.
	taskIsOpen = `ending IN ('', 'blocked') AND (ending = 'blocked' OR turn = ''
		OR EXISTS (SELECT 1 FROM turns WHERE turns.id = tasks.turn AND turns.state <> 'cancelled'))`
)

func (t *Task) columns() []any {
	return []any{
		&t.Seq, &t.ID, &t.Owner, &t.Conversation, &t.Turn, &t.Ending, millis{&t.CreatedAt}, millis{&t.UpdatedAt}, asJSON{&t.TaskDetails},
	}
}

// Task returns a task. In a write, it locks the task's conversation.
func (tx *Tx) Task(id TaskID) (Task, bool) {
	t, ok := one[Task](tx, selectTasks+`WHERE id = $1`, id)
	if !ok || !tx.lockConversation(t.Conversation) {
		return t, ok
	}
	return one[Task](tx, selectTasks+`WHERE id = $1`, id)
}

// AddTask stores a new task. The caller has locked its conversation, and seen that its id is free.
func (tx *Tx) AddTask(t Task) {
	t.CreatedAt, t.UpdatedAt = tx.now, tx.now
	tx.exec(`INSERT INTO tasks (`+taskColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, t.columns()[1:]...)
}

// SaveTask stores the changes to a task that was read under its conversation's lock.
func (tx *Tx) SaveTask(t Task) {
	tx.exec(`UPDATE tasks SET turn = $2, ending = $3, updated_at = $4, details = $5 WHERE id = $1`,
		t.ID, t.Turn, t.Ending, toMillis(tx.now), asJSON{&t.TaskDetails})
}

// A TaskFilter selects tasks. Its zero value selects all.
type TaskFilter struct {
	Conversation ConversationID
	Owner        PersonID
	// Open leaves out the tasks that are completed or cancelled, and Unstarted those that have a turn.
	Open, Unstarted bool
	// Completed and Cancelled leave out all others.
	Completed, Cancelled bool
	// Since is a bound on CreatedAt, and Before an exclusive one on Seq.
	Since  time.Time
	Before int64
}

func (f TaskFilter) clause() *clause {
	c := new(clause)
	if f.Open {
		c.terms = append(c.terms, taskIsOpen)
	}
	c.and(f.Completed, `ending = $%d`, Completed)
	c.and(f.Cancelled, `ending <> $%d AND NOT (`+taskIsOpen+`)`, Completed)
	c.and(f.Unstarted, `turn = $%d`, "")
	c.and(f.Conversation != "", `conversation = $%d`, f.Conversation)
	c.and(f.Owner != "", `owner = $%d`, f.Owner)
	c.and(!f.Since.IsZero(), `created_at >= $%d`, toMillis(f.Since))
	c.and(f.Before != 0, `seq < $%d`, f.Before)
	return c
}

// Tasks lists the tasks that match, newest first, without locking them.
func (tx *Tx) Tasks(f TaskFilter, limit int) []Task {
	rest, args := f.clause().limit("seq DESC", limit)
	return list[Task](tx, selectTasks+rest, args...)
}

// CountTasks counts the tasks that match.
func (tx *Tx) CountTasks(f TaskFilter) int {
	c := f.clause()
	return value[int](tx, `SELECT COUNT(*) FROM tasks `+c.String(), c.args...)
}
