// Package process runs the programs that an operator has configured.
package process

import (
	"context"
	"os/exec"
	"syscall"
	"time"
)

// waitDelay is how long a program has between SIGTERM and SIGKILL, and how long its children may keep its output open.
const waitDelay = time.Second

// A Program is run with no shell.
type Program struct {
	Command string   `yaml:"command"`
	Args    []string `yaml:"args"`
	// Env is the program's whole environment.
	Env map[string]string `yaml:"env" secret:"true"`
}

// Prepare returns a command whose whole process group is stopped when ctx ends. The caller ends it with [Wait].
func (p Program) Prepare(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.Command, p.Args...)
	cmd.Env = []string{} // nil would pass on the gateway's own, with its secrets
	for name, value := range p.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return signalGroup(cmd, syscall.SIGTERM) }
	cmd.WaitDelay = waitDelay
	return cmd
}

// Wait waits for a started command, and kills whatever it has left running.
func Wait(cmd *exec.Cmd) error {
	err := cmd.Wait()
	_ = signalGroup(cmd, syscall.SIGKILL) // it fails if nothing is left
	return err
}

func signalGroup(cmd *exec.Cmd, s syscall.Signal) error { return syscall.Kill(-cmd.Process.Pid, s) }

// A Tail keeps the last Limit bytes of a program's output. It is read once the program has ended.
type Tail struct {
	Limit int
	// Cut says that there was more.
	Cut  bool
	data []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	if excess := len(t.data) - t.Limit; excess > 0 {
		t.data, t.Cut = t.data[excess:], true
	}
	return len(p), nil
}

func (t *Tail) String() string { return string(t.data) }
