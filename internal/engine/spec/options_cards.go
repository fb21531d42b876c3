package spec

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
)

const (
	// AllCards stands for every port that can carry the test.
	AllCards = "all"
	// MostCards is twice what the largest cloud host has.
	MostCards = 64
)

var cardOptions = []Option{{
	Name: "cards", Help: "load these cards at once, each with --qps queue pairs and its own pollers", Default: "one card",
	Scope: hostSetting,
	field: plain(cardList(true), func(s *model.Spec) *string { return &s.Cards }),
	needs: []need{rdma, bandwidth},
}, {
	Name: "peer-cards", Help: "the peer's cards to pair with --cards, in the same order", Default: "the peer's card on the same subnet, or else of the same name",
	Scope: hostSetting,
	field: plain(cardList(false), func(s *model.Spec) *string { return &s.PeerCards }),
	needs: []need{rdma, bandwidth},
}}

// splitCard parts a name such as mlx5_0/2 into its device and its port, which is 0 if it is left out.
func splitCard(name string) (device string, port int, ok bool) {
	device, digits, hasPort := strings.Cut(name, "/")
	port, err := strconv.Atoi(digits)
	return device, port, devicePattern.MatchString(device) && (!hasPort || err == nil && port >= 1 && port <= 255)
}

// CardName is a port as a list of cards has it.
func CardName(device string, port int) string {
	if port == 0 {
		return device
	}
	return device + "/" + strconv.Itoa(port)
}

func cardList(takesAll bool) kind[string] {
	accepts, steps := listValues+" mlx5_0,mlx5_1/2, of devices with or without a port", []string(nil)
	if takesAll {
		accepts, steps = accepts+", or all", []string{AllCards}
	}
	parse := func(text string) (string, error) {
		names := Names(text)
		isAll := func(name string) bool { return strings.EqualFold(name, AllCards) }
		switch {
		case len(names) == 1 && isAll(names[0]) && takesAll:
			return AllCards, nil
		case len(names) == 0 || slices.ContainsFunc(names, isAll):
			return "", refuse(text, accepts)
		case len(names) > MostCards:
			return "", fmt.Errorf("%d names are past the limit of %d cards", len(names), MostCards)
		}
		for i, name := range names {
			device, port, ok := splitCard(name)
			if !ok {
				return "", refuse(text, accepts)
			}
			names[i] = CardName(device, port)
			// A device without a port may stand for any of its ports.
			isSame := func(earlier string) bool {
				other, otherPort, _ := splitCard(earlier)
				return strings.EqualFold(other, device) && (port == otherPort || port == 0 || otherPort == 0)
			}
			if slices.ContainsFunc(names[:i], isSame) {
				return "", fmt.Errorf("%s is named twice", names[i])
			}
		}
		return strings.Join(names, ","), nil
	}
	return kind[string]{parse, asIs, accepts, steps}
}

func cardsFit(s *model.Spec) error {
	single := *s
	single.Cards, single.PeerCards = "", ""
	switch ours, theirs := len(Names(s.Cards)), len(Names(s.PeerCards)); {
	case strings.EqualFold(s.Device, AllCards) || strings.EqualFold(s.PeerDevice, AllCards):
		return errors.New("--device takes one card; --cards all loads every card at once")
	case ours == 0 && theirs > 0:
		return errors.New("--peer-cards names the partners of --cards, so give that too")
	case ours == 0:
	case !slices.Equal(RailsOf(&single), []Rail{{}}):
		return errors.New("--cards and --peer-cards name the ports, so leave out --device, --port and the second port's options")
	case theirs > 0 && s.Cards == AllCards:
		return errors.New("--peer-cards goes by the order of --cards, so list those in place of all")
	case theirs > 0 && theirs != ours:
		return fmt.Errorf("--cards names %d and --peer-cards %d; give each card one partner", ours, theirs)
	case s.Multicast:
		return errors.New("--multicast uses one queue pair, so it takes one card")
	}
	return nil
}
