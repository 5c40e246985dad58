package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// A process is a child with a folder of its own, which holds its log.
type process struct {
	cmd *exec.Cmd
	// ctx ends with the process, and its cause is the end of the log.
	ctx    context.Context
	exited chan struct{}
}

func (b *bench) command(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "LC_ALL=C")
	return cmd
}

// start runs cmd, and returns once ready says so.
func (b *bench) start(cmd *exec.Cmd, ready func(log []byte) bool) (*process, error) {
	log, err := os.Create(filepath.Join(cmd.Dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	said := func() []byte { text, _ := os.ReadFile(log.Name()); return text }
	ctx, end := context.WithCancelCause(b.ctx)
	p := &process{cmd: cmd, ctx: ctx, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		err, text := cmd.Wait(), said()
		end(fmt.Errorf("%s ended: %w\n%s", cmd.Path, err, text[max(len(text)-2000, 0):]))
	}()
	if err := p.await(func() bool { return ready(said()) }); err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

func logs(line string) func([]byte) bool {
	return func(log []byte) bool { return bytes.Contains(log, []byte(line)) }
}

func (p *process) stop() {
	_ = p.cmd.Cancel() // it may have ended
	<-p.exited
}

// await polls, so it must not be what times a measure.
func (p *process) await(condition func() bool) error {
	for !condition() {
		if err := p.sleep(10 * time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

func (p *process) sleep(d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-p.ctx.Done():
		return context.Cause(p.ctx)
	}
}

// A footprint is what a process has used so far. Memory is resident, in MB.
type footprint struct {
	cpu          time.Duration
	memory, peak float64
}

func (p *process) footprint() (footprint, error) {
	folder := fmt.Sprint("/proc/", p.cmd.Process.Pid)
	stat, statErr := os.ReadFile(folder + "/stat")
	status, statusErr := os.ReadFile(folder + "/status")
	if err := errors.Join(statErr, statusErr); err != nil {
		return footprint{}, err
	}
	const tick = 10 * time.Millisecond
	var user, system time.Duration
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')'):]))
	_, cpuErr := fmt.Sscan(fields[12]+" "+fields[13], &user, &system)

	var peak, memory float64
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, memoryErr := fmt.Sscanf(rest, "%f kB\nVmRSS: %f", &peak, &memory)
	return footprint{(user + system) * tick, memory / 1024, peak / 1024}, errors.Join(cpuErr, memoryErr)
}

// endWith makes stop send a signal other than SIGKILL.
func endWith(cmd *exec.Cmd, signal syscall.Signal) {
	cmd.Cancel = func() error { return cmd.Process.Signal(signal) }
}

func freePort() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer l.Close()
	_, port, err := net.SplitHostPort(l.Addr().String())
	return port, err
}
