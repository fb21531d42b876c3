package mesh

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/ibdev"
)

// mostVisits bounds the memory that hosts' facts take at one time.
const mostVisits = 64

// Visit describes each host, and gives take its facts or why it has none. take is called from many goroutines.
func Visit(ctx context.Context, pair engine.Pair, hosts []string, take func(host int, facts engine.Host, err error)) {
	var visits errgroup.Group
	visits.SetLimit(mostVisits)
	for i, host := range hosts {
		visits.Go(func() error {
			facts, err := describeHost(ctx, pair, host)
			take(i, facts, err)
			return nil
		})
	}
	_ = visits.Wait()
}

func describeHost(ctx context.Context, pair engine.Pair, host string) (engine.Host, error) {
	pair.From, pair.Peer = "", host
	return pair.PeerHost(ctx)
}

// A card is a port of a device. Its counterpart on another host has the same name.
type card struct {
	device string
	port   int
}

func activeCards(host engine.Host) (cards []card) {
	for _, device := range host.Devices {
		for _, port := range device.OwnPorts() {
			if port.State == ibdev.Active {
				cards = append(cards, card{device.Name, port.Number})
			}
		}
	}
	return cards
}

// commonCards are those that at least half of the hosts have, so that one that is down is blamed and not passed over.
func commonCards(counts map[card]int, hosts int) []card {
	maps.DeleteFunc(counts, func(_ card, count int) bool { return 2*count < hosts })
	return slices.SortedFunc(maps.Keys(counts), func(a, b card) int { return cmp.Or(cmp.Compare(a.device, b.device), a.port-b.port) })
}
