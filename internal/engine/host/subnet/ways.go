package subnet

import (
	"errors"
	"slices"
)

// A way is a means of learning about nodes: from themselves, or from the administrator.
type way interface {
	// start finds the node that asks, and cross the one at the other end of a port's cable.
	start(done func(arrival, error))
	cross(from *address, port int, done func(arrival, error))
	// get gives an attribute of attributeBytes.
	get(at *address, attribute uint16, modifier int, done answerFunc)
}

// identify finds the node at an address.
func identify(w way, at *address, done func(arrival, error)) {
	w.get(at, nodeInfo, 0, func(data []byte, err error) {
		var found arrival
		if err == nil {
			found = decodeNode(data)
			found.at = at
		}
		done(found, err)
	})
}

// direct asks the nodes themselves.
type direct struct{ *exchange }

var errTooFar = errors.New("it is beyond the reach of a directed route")

func (d direct) start(done func(arrival, error)) { identify(d, &address{lid: permissiveLID}, done) }

func (d direct) cross(from *address, port int, done func(arrival, error)) {
	if len(from.path) == mostHops {
		done(arrival{}, errTooFar)
		return
	}
	identify(d, &address{lid: permissiveLID, path: append(slices.Clip(from.path), byte(port))}, done)
}

func (d direct) get(at *address, attribute uint16, modifier int, done answerFunc) {
	r := request{to: at, class: routedClass, attribute: attribute, modifier: modifier}
	if at.lid == permissiveLID {
		r.class = directedClass
	}
	d.ask(r, done)
}
