package engine

import (
	"context"

	"github.com/bandscope/bandscope/engine/internal/subnet"
)

// SubnetPath is what InfiniBand's subnet administrator grants between two ports.
type SubnetPath = subnet.Path

// AskPath asks the subnet administrator for the path from a port of the local host to a LID.
func (p Pair) AskPath(ctx context.Context, device string, port, lid int) (SubnetPath, error) {
	if p.From == "" {
		return subnet.AskPath(device, port, lid)
	}
	client, err := p.reach(ctx, p.From, "")
	if err != nil {
		return SubnetPath{}, err
	}
	defer client.Close("")
	return client.AskPath(ctx, device, port, lid)
}
