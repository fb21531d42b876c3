package subnet

import (
	"context"
	"fmt"
	"slices"
)

// A recordKind is one of the administrator's. Each record begins with a LID, and most then have a number.
type recordKind struct {
	attribute          uint16
	numberBytes, bytes int
}

var (
	nodeRecord    = recordKind{0x11, 0, 108}
	portRecord    = recordKind{0x12, 1, 68}
	blockRecord   = recordKind{0x15, 2, 72}
	managerRecord = recordKind{0x18, 0, 25}
	linkRecord    = recordKind{0x20, 1, 6}
)

// holders say which record has each of a node's attributes, and where.
var holders = map[uint16]struct {
	kind   recordKind
	offset int
}{
	nodeInfo: {nodeRecord, 4}, nodeDescription: {nodeRecord, 44}, portInfo: {portRecord, 4},
	forwardingBlock: {blockRecord, 8}, managerInfo: {managerRecord, 4},
}

type recordKey struct {
	kind        recordKind
	lid, number int
}

func (k recordKind) keyOf(record []byte) recordKey {
	key := recordKey{kind: k, lid: int(bigEndian.Uint16(record))}
	for _, digit := range record[2 : 2+k.numberBytes] {
		key.number = key.number<<8 | int(digit)
	}
	return key
}

// administrator answers from the manager's last sweep. Its tables only save requests: a record that they lack is
// asked for singly, so a table that was cut short, or refused, leaves nothing out.
type administrator struct {
	*exchange
	at      *address
	records map[recordKey][]byte
}

func newAdministrator(x *exchange) *administrator {
	return &administrator{x, &address{lid: x.origin.managerLID}, map[recordKey][]byte{}}
}

// requestFor asks for the records that match the first fields of a key.
func (a *administrator) requestFor(key recordKey, fields int) request {
	r := request{to: a.at, class: administrationClass, attribute: key.kind.attribute, data: make([]byte, 4)}
	r.mask = 1<<fields - 1
	bigEndian.PutUint16(r.data, uint16(key.lid))
	bigEndian.PutUint16(r.data[2:], uint16(key.number<<(16-8*key.kind.numberBytes)))
	if key.kind == portRecord {
		// Without this option, the answer is made fit for a client that knows no speed above QDR.
		r.data[3], r.mask = 0x80, r.mask|bits(2)
	}
	return r
}

// fetchSubnet asks for the long tables only once a short request has shown that there is an administrator.
func (a *administrator) fetchSubnet(ctx context.Context) error {
	a.start(func(_ arrival, err error) {
		if err != nil {
			return
		}
		for _, kind := range []recordKind{nodeRecord, portRecord, linkRecord} {
			a.fetchTable(kind, 0)
		}
	})
	return a.finish(ctx)
}

// fetchTable keeps all records of a kind, or with a LID those of one node.
func (a *administrator) fetchTable(kind recordKind, lid int) {
	r := a.requestFor(recordKey{kind: kind, lid: lid}, min(lid, 1))
	// An administrator that is silent about tables may yet give single records.
	r.table, r.to = true, &address{lid: a.at.lid}
	a.ask(r, func(mad []byte, err error) {
		if err != nil {
			return
		}
		stride := 8 * int(bigEndian.Uint16(mad[recordWordsAt:]))
		for at := recordAt; stride >= kind.bytes && at+kind.bytes <= len(mad); at += stride {
			a.keep(kind, mad[at:])
		}
	})
}

func (a *administrator) keep(kind recordKind, data []byte) {
	record := slices.Clone(data[:kind.bytes])
	switch kind {
	case portRecord:
		clear(record[4:12]) // The M_Key.
	case managerRecord:
		clear(record[12:20]) // The SM_Key.
	}
	a.records[kind.keyOf(record)] = record
}

func (a *administrator) record(key recordKey, done answerFunc) {
	if record, isKept := a.records[key]; isKept {
		a.give(record, nil, done)
		return
	}
	if key.lid == 0 || a.at.lid == 0 {
		a.give(nil, fmt.Errorf("no subnet manager has given %s a LID", a.origin.device), done)
		return
	}
	a.ask(a.requestFor(key, 1+min(key.kind.numberBytes, 1)), func(mad []byte, err error) {
		switch {
		case err != nil:
			done(nil, err)
		case len(mad) < recordAt+key.kind.bytes || key.kind.keyOf(mad[recordAt:]) != key:
			done(nil, errMalformed)
		default:
			a.keep(key.kind, mad[recordAt:])
			done(a.records[key], nil)
		}
	})
}

func (a *administrator) start(done func(arrival, error)) {
	a.identify(a.origin.lid, a.origin.port, done)
}

func (a *administrator) cross(from *address, port int, done func(arrival, error)) {
	a.record(recordKey{linkRecord, from.lid, port}, func(link []byte, err error) {
		if err != nil {
			done(arrival{}, err)
			return
		}
		a.identify(int(bigEndian.Uint16(link[4:])), int(link[3]), done)
	})
}

func (a *administrator) identify(lid, entry int, done func(arrival, error)) {
	identify(a, &address{lid: lid}, func(found arrival, err error) {
		if err == nil {
			found.entry = entry
		}
		done(found, err)
	})
}

func (a *administrator) get(at *address, attribute uint16, modifier int, done answerFunc) {
	holder, isHeld := holders[attribute]
	if !isHeld {
		a.give(nil, errNotOffered, done)
		return
	}
	a.record(recordKey{holder.kind, at.lid, modifier}, func(record []byte, err error) {
		data := make([]byte, attributeBytes)
		if err == nil {
			copy(data, record[holder.offset:])
		}
		done(data, err)
	})
}
