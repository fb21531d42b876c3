package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/bandscope/bandscope/internal/engine/host/subnet"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/engine/wait"
	"github.com/bandscope/bandscope/internal/text"
)

const (
	// A map can outgrow a frame, so its JSON travels in pieces.
	largestPiece, largestAnswer = 1 << 20, 256 << 20
	// progressInterval is the longest that a call about the subnet waits before it tells how far it is.
	progressInterval = 200 * time.Millisecond
)

// A SubnetStep asks a question, asks for more of its answer or, if it is empty, gives the question up.
// As a reply it has the progress so far, or a piece of the answer.
type SubnetStep struct {
	Question *subnet.Question `json:"question,omitzero"`
	// More, in a reply, means that the answer is not yet whole.
	More  bool   `json:"more,omitzero"`
	Nodes int    `json:"nodes,omitzero"`
	Piece []byte `json:"piece,omitzero"`
}

// An inquiry is a question that the agent is answering.
type inquiry struct {
	giveUp func()
	nodes  atomic.Int64
	// The answer's pieces are cut from unsent, once done is closed.
	done   chan struct{}
	unsent []byte
	err    error
}

func inquire(ctx context.Context, ask subnet.Asker, question subnet.Question) *inquiry {
	i := &inquiry{done: make(chan struct{})}
	ctx, i.giveUp = context.WithCancel(ctx)
	go func() {
		defer close(i.done)
		answer, err := ask(ctx, question, func(nodes int) { i.nodes.Store(int64(nodes)) })
		if i.err = err; err == nil {
			i.unsent, i.err = json.Marshal(answer)
		}
	}()
	return i
}

func (i *inquiry) next() (SubnetStep, error) {
	if !wait.AtMost(progressInterval, i.done) {
		return SubnetStep{More: true, Nodes: int(i.nodes.Load())}, nil
	}
	piece := i.unsent[:min(len(i.unsent), largestPiece)]
	i.unsent = i.unsent[len(piece):]
	return SubnetStep{More: len(i.unsent) > 0, Nodes: int(i.nodes.Load()), Piece: piece}, i.err
}

func (r *hostedRun) answerSubnet(asked Query, reply *frame) (err error) {
	// Even a refusal has this part, by which a client tells it from an older agent's.
	reply.Subnet = &SubnetStep{}
	if !r.agent.trusts {
		return errors.New("an agent with --no-auth does not read its subnet for strangers; start it with a token")
	}
	step := spec.Value(asked.Subnet)
	if !step.More {
		r.endInquiry()
	}
	if step.Question != nil && r.inquiry == nil {
		r.inquiry = inquire(r.calls, subnet.Ask, *step.Question)
	}
	if r.inquiry == nil {
		return nil
	}
	if *reply.Subnet, err = r.inquiry.next(); !reply.Subnet.More {
		r.endInquiry()
	}
	return err
}

func (r *hostedRun) endInquiry() {
	if r.inquiry != nil {
		r.inquiry.giveUp()
		<-r.inquiry.done
		r.inquiry = nil
	}
}

// AskSubnet is a subnet.Asker for the agent's host.
func (c *Client) AskSubnet(ctx context.Context, q subnet.Question, progress func(int)) (subnet.Answer, error) {
	var whole []byte
	for step := (SubnetStep{Question: &q}); len(whole) <= largestAnswer; step = (SubnetStep{More: true}) {
		reply, err := c.call(ctx, &frame{Call: callSubnet, Query: Query{Subnet: &step}})
		switch {
		case ctx.Err() != nil:
			// This only sends, since the context has ended.
			_, _ = c.call(ctx, &frame{Call: callSubnet})
			return subnet.Answer{}, ctx.Err()
		case reply.ID != 0 && reply.Subnet == nil:
			return subnet.Answer{}, fmt.Errorf("the agent at %s is too old to read a subnet; upgrade bandscope there",
				c.session.host)
		case err != nil:
			return subnet.Answer{}, err
		case progress != nil:
			progress(reply.Subnet.Nodes)
		}
		if whole = append(whole, reply.Subnet.Piece...); !reply.Subnet.More {
			return decodeAnswer(whole)
		}
	}
	return subnet.Answer{}, fmt.Errorf("the agent's answer is past the limit of %d MiB", largestAnswer>>20)
}

func decodeAnswer(whole []byte) (answer subnet.Answer, err error) {
	if err := json.Unmarshal(whole, &answer); err != nil {
		return subnet.Answer{}, fmt.Errorf("the agent's answer makes no sense (%s)", text.Strip(err.Error()))
	}
	stripStrings(reflect.ValueOf(&answer))
	for _, reading := range answer.Readings {
		maps.DeleteFunc(reading.Errors, func(name string, _ uint64) bool { return name != text.Strip(name) })
	}
	return answer, nil
}
