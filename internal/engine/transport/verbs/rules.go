package verbs

import (
	"cmp"
	"errors"
	"slices"

	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/engine/transport"
)

// Complete implements transport.Driver.
func (Driver) Complete(p *transport.Proposal) error {
	if err := defaultTransport(p); err != nil {
		return err
	}
	if err := leavePeerMemory(p); err != nil {
		return err
	}
	fillDefaults(p)
	noteCopies(p)
	chooseOrdering(p)
	if p.Spec.Transport == spec.SRD && spec.Verb(&p.Spec) == spec.Write && slices.Contains(p.Ports[0].Device.Limits.SRDVerbs, spec.Write) {
		p.AddNote("Writes on srd have been checked against no other program.")
	}
	noteFeatures(p)
	if err := recheck(p); err != nil {
		return err
	}
	for _, port := range p.Ports {
		if err := cmp.Or(allows(port, &p.Spec), heeds(p, port)); err != nil {
			return err
		}
	}
	return nil
}

// noteFeatures tells when a vendor's feature changes what the figures mean.
func noteFeatures(p *transport.Proposal) {
	s := &p.Spec
	if s.NullRegion {
		p.AddNote("With --null-region the payload does not cross PCIe, so no application will see these figures.")
	}
	if spec.Value(s.OutOfOrder) && s.Test == "write_lat" && !spec.Consumes(s) && s.Size > s.MTU {
		p.AddNote("With --out-of-order a write's last byte may land before the rest, so the times may be too short.")
	}
}

// recheck holds the options to their own rules again, now that the cards have had their say.
func recheck(p *transport.Proposal) error {
	if p.Given.RDMACM != p.Spec.RDMACM {
		given := p.Given
		given.RDMACM, given.Transport = p.Spec.RDMACM, p.Spec.Transport
		if err := spec.Validate(given); err != nil {
			return err
		}
	}
	if err := spec.Validate(p.Spec); err != nil {
		return err
	}
	if err := spec.WarmupFits(&p.Spec); err != nil && !p.Traits.External {
		return err
	}
	if p.Spec.ToS != nil && !spec.Value(p.Spec.RDMACM) && p.Spec.Transport != spec.Raw && !p.Ports[0].IsEFA() {
		return errors.New("--tos is for rdma_cm and sockets; add --rdma-cm, or give --traffic-class")
	}
	return nil
}

// heeds refuses an option that an end's card would take and then ignore, since the result would state
// a setting that was never in force. A value that only says what happens anyway passes.
func heeds(p *transport.Proposal, end *transport.Port) error {
	const (
		onEFA   = "EFA's address handles hold only the destination"
		onIWARP = "on iWARP it is TCP that resends"
	)
	s := &p.Spec
	efa, iwarp := end.IsEFA(), end.IsIWARP()
	// Another tool's handshake has an MTU whatever the fabric, and a port's own is the default.
	narrowed := !p.Traits.External && !slices.ContainsFunc(p.Ports, func(at *transport.Port) bool { return at.Info.MTU <= s.MTU })
	for _, each := range []struct {
		option, reason string
		ignored        bool
	}{
		{"sl", "no service level is passed to EFA", efa && spec.Value(s.SL) != 0},
		{"traffic-class", onEFA, efa && spec.Value(s.TrafficClass) != 0},
		{"tos", onEFA, efa && s.ToS != nil},
		{"flow-label", onEFA, efa && s.FlowLabels != "" && s.FlowLabels != "0"},
		{"hop-limit", onEFA, efa && s.HopLimit != 0},
		{"pkey-index", "EFA has no partitions", efa && spec.Value(s.PKeyIndex) != 0},
		{"mtu", "on srd the card cuts the packets", narrowed && s.Transport == spec.SRD},
		{"mtu", "on iWARP the packets follow the interface's MTU", narrowed && iwarp},
		{"mtu", "a raw message is one frame, whose length --size gives", narrowed && s.Transport == spec.Raw},
		{"qp-timeout", onIWARP, iwarp && s.QPTimeout != nil},
		{"retries", onIWARP, iwarp && s.Retries != nil},
		{"ipv6", "off Ethernet only rdma_cm has IP addresses to choose from",
			s.IPv6 && !p.Traits.External && end.Info.LinkLayer != ibdev.Ethernet && !spec.Value(s.RDMACM)},
	} {
		if each.ignored {
			return endpoint.Refusal(each.option, "%s would ignore --%s: %s; leave it out", end, each.option, each.reason)
		}
	}
	return nil
}
