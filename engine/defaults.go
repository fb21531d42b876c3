package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/spec"
	"github.com/bandscope/bandscope/ibdev"
)

// takeTransport chooses srd on EFA, which has no rc, and holds the other options to it.
func (r *resolution) takeTransport() error {
	if r.given.Transport != "" || !r.paths[0].local.isEFA() {
		return nil
	}
	r.given.Transport = spec.SRD
	if err := r.given.Validate(); err != nil {
		return endpoint.Refusal("transport", "%s is EFA, and %v", r.paths[0].local, err)
	}
	return nil
}

// takeLimits fills in the defaults that depend on the devices, and then the others.
func (r *resolution) takeLimits() {
	s, sites := r.given, r.sites()
	narrowest := slices.MinFunc(sites, func(a, b site) int { return a.port.MTU - b.port.MTU })
	if widest := slices.MaxFunc(sites, func(a, b site) int { return a.port.MTU - b.port.MTU }); s.MTU == 0 && widest.port.MTU != narrowest.port.MTU {
		r.Notes = append(r.Notes, fmt.Sprintf("The MTU is %d at %s and %d at %s; the smaller is used.",
			widest.port.MTU, widest, narrowest.port.MTU, narrowest))
	}
	s.MTU = cmp.Or(s.MTU, narrowest.port.MTU)
	if slices.ContainsFunc(sites, site.isIWARP) {
		s.RDMACM, s.Credits = cmp.Or(s.RDMACM, new(true)), cmp.Or(s.Credits, new(!s.SRQ))
	}
	if s.Multicast && slices.ContainsFunc(sites, func(at site) bool {
		return at.port.LinkLayer == ibdev.InfiniBand && !at.address(ibdev.GID{}, false).IsValid()
	}) {
		s.RDMACM = cmp.Or(s.RDMACM, new(false))
	}
	if sites[0].isEFA() {
		s.CQMod = cmp.Or(s.CQMod, 1)
	}
	if s.Transport == spec.Raw && spec.IsLatency(s) {
		s.Size = cmp.Or(s.Size, spec.SmallestFrame(s, r.paths[0].gids.Local.Address))
	}
	if s.Transport == spec.SRD {
		s.Size = cmp.Or(s.Size, max(1, min(spec.WithDefaults(s).Size, sites[0].largest(s), sites[1].largest(s))))
	}
	if s.Transport == spec.SRD && spec.Verb(s) == spec.Write && slices.Contains(sites[0].device.Limits.SRDVerbs, spec.Write) {
		r.note("Writes on srd have been checked against no other program.")
	}
	s = spec.WithDefaults(s)
	s.Outstanding = cmp.Or(s.Outstanding, slices.MinFunc(sites, func(a, b site) int { return a.reads() - b.reads() }).reads())
	s.Inline = cmp.Or(s.Inline, new(spec.DefaultInline(s)))
	for _, end := range sites {
		if limits := end.device.Limits; r.given.RxDepth == 0 {
			s.RxDepth = min(s.RxDepth, limits.QueueDepth, max(1, limits.Completions/perThread(s)))
		}
	}
	r.Spec = s.Applicable()
}

func (r *resolution) takeOrdering() {
	s := &r.Spec
	given := s.RelaxedOrdering
	s.RelaxedOrdering = cmp.Or(given, new(true))
	if *s = s.Applicable(); !spec.Value(s.RelaxedOrdering) {
		return
	}
	for _, end := range r.sites() {
		hazard := end.device.Card.RelaxedOrderingHazard()
		if hazard == "" {
			continue
		}
		advice := "Turn it off and compare."
		if given == nil {
			s.RelaxedOrdering, advice = new(false), "It is off for this run."
		}
		r.note(fmt.Sprintf("%s: %s. %s", hostName(end.host), hazard, advice))
	}
}
