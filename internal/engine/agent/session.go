package agent

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/wait"
)

// A session is a connection to an agent, which may carry several runs.
type session struct {
	link *link
	// host names the agent in messages, or is empty for this process's own child.
	host  string
	route endpoint.Route
	// explain words the loss of the agent, given what became of the connection.
	explain    func(error) string
	terminated chan struct{}
	described  atomic.Pointer[description]
	// retirement ends a session that is kept for later runs.
	retirement *time.Timer
	// spoiled means that a call is stuck. The session takes no new run, and ends with its last one.
	spoiled atomic.Bool

	mutex   sync.Mutex
	clients map[string]*Client
	lost    *endpoint.Failure
}

type description struct {
	group   string
	devices []string
	host    model.Host
	reached netip.Addr
}

func newSession(link *link, host string, route endpoint.Route, explain func(error) string) *session {
	s := &session{
		link: link, host: host, route: route, explain: explain, terminated: make(chan struct{}), clients: map[string]*Client{},
	}
	go s.listen()
	return s
}

func (s *session) listen() {
	defer close(s.terminated)
	f, err := s.link.receive()
	for ; err == nil; f, err = s.link.receive() {
		s.mutex.Lock()
		client := s.clients[f.Run]
		s.mutex.Unlock()
		if client != nil {
			client.take(f)
		}
	}
	s.link.close()
	lost := &endpoint.Failure{Kind: endpoint.PeerLost, Message: s.explain(err)}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.lost = lost
	for _, client := range s.clients {
		wait.Signal(client.changed)
	}
}

func (s *session) failure() *endpoint.Failure {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.lost
}

func (s *session) isChild() bool { return s.host == "" }

func (s *session) alive() bool { return s.link.isOpen() && !s.spoiled.Load() }

// giveUp fails the run of a call that is not answered, and leaves the host's other runs alone.
// A child has no others, and only the end of its process frees it.
func (s *session) giveUp(call string) *endpoint.Failure {
	if s.isChild() {
		s.link.reason.Store(new(error(stuckError(call))))
		s.end()
		return s.failure()
	}
	s.spoiled.Store(true)
	return &endpoint.Failure{Kind: endpoint.PeerLost, Message: fmt.Sprintf("gave up on the agent at %s: %v; see dmesg there", s.host, stuckError(call))}
}

// client makes an Endpoint on the session. release is called once it has closed.
func (s *session) client(run, group string, release func()) *Client {
	c := &Client{
		session: s, run: cmp.Or(run, rand.Text()), group: group, timeout: longestCall,
		replies: make(chan *frame, 8), changed: make(chan struct{}, 1),
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// Both ends of a run may be on one agent.
	for s.clients[c.run] != nil {
		c.run += "+"
	}
	s.clients[c.run] = c
	c.release = func() {
		s.mutex.Lock()
		delete(s.clients, c.run)
		unused := len(s.clients) == 0
		s.mutex.Unlock()
		if unused && s.spoiled.Load() {
			s.end()
		}
		release()
	}
	return c
}

func (s *session) end() {
	s.link.close()
	<-s.terminated
}

func (s *session) attribute(failure *endpoint.Failure) *endpoint.Failure {
	if failure == nil || s.isChild() {
		return failure
	}
	return endpoint.AsFailure(fmt.Errorf("on %s: %w", s.host, failure))
}
