package placement

import (
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// Thread is a locked OS thread, pinned to a core if one was free.
type Thread struct {
	claim *claim
	work  chan func()
	ended chan struct{}
}

// NewThread starts a thread that waits for work.
func NewThread(wish Wish) *Thread {
	t := &Thread{claim: claimCore(wish), work: make(chan func()), ended: make(chan struct{})}
	go t.serve()
	return t
}

func (t *Thread) serve() {
	defer close(t.ended)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer enrol(t.claim)()
	for work := range t.work {
		work()
	}
}

// CPU tells where the thread is pinned.
func (t *Thread) CPU() (cpu int, pinned bool) {
	if t.claim == nil {
		return 0, false
	}
	return t.claim.cpu, true
}

// Crowded reports whether the thread has no core of its own.
func (t *Thread) Crowded() bool { return t.claim == nil || t.claim.name == nil }

// Go starts work on the thread.
func (t *Thread) Go(work func()) { t.work <- work }

// Do runs work on the thread and waits for it.
func (t *Thread) Do(work func() error) error {
	done := make(chan error)
	t.Go(func() { done <- work() })
	return <-done
}

// Close waits for the thread's work to end, and gives its core back.
func (t *Thread) Close() {
	close(t.work)
	<-t.ended
	if !t.Crowded() {
		_ = t.claim.name.Close()
	}
}

// pollers holds this process's pollers by thread id.
var pollers = struct {
	sync.Mutex
	claims map[int]*claim
}{claims: map[int]*claim{}}

// enrol makes the calling thread a poller until leave is called.
func enrol(held *claim) (leave func()) {
	thread := unix.Gettid()
	rearrange(func() { pollers.claims[thread] = held })
	return func() { rearrange(func() { delete(pollers.claims, thread) }) }
}

// rearrange pins each poller, and keeps every other thread off their cores while any core is left.
func rearrange(change func()) {
	pollers.Lock()
	defer pollers.Unlock()
	change()
	rest := slices.Clone(allowed)
	for _, held := range pollers.claims {
		if held != nil {
			rest = slices.DeleteFunc(rest, func(cpu int) bool { return slices.Contains(held.core, cpu) })
		}
	}
	if len(rest) == 0 {
		rest = allowed
	}
	for _, thread := range append(threads(), unix.Gettid()) {
		cpus := rest
		if held := pollers.claims[thread]; held != nil {
			cpus = []int{held.cpu}
		}
		_ = setAffinity(thread, cpus) // The thread may have ended since it was listed.
	}
}

func threads() []int {
	entries, _ := os.ReadDir("/proc/self/task") // Without /proc, only pollers are moved.
	var ids []int
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}
