package tui

import (
	"context"
	"sync"

	"github.com/bandscope/bandscope/engine"
)

// watchers keep each host's counters open from one reading to the next, and reconnect after a failure.
type watchers struct {
	pair  engine.Pair
	sides [2]struct {
		sync.Mutex
		watcher *engine.Watcher
	}
}

func (w *watchers) read(ctx context.Context, of side) (ports []engine.Activity, err error) {
	held, pair := &w.sides[of], w.pair
	held.Lock()
	defer held.Unlock()
	if of == localSide {
		pair.Peer = ""
	}
	if held.watcher == nil {
		if held.watcher, err = pair.WatchPeer(ctx); err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, held.watcher.Close)
	}
	if ports, err = held.watcher.Read(ctx); err != nil {
		held.watcher.Close()
		held.watcher = nil
	}
	return ports, err
}
