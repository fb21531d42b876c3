package subnet

import (
	"errors"
	"fmt"
	"net/netip"
)

const pathRecord, memberRecord = 0x35, 0x38

// Membership is a port's place in a multicast group.
type Membership struct {
	// LID is the group's.
	LID    uint16
	device string
	port   int
	record []byte
}

// Join makes a port a full member of a group in the partition of a P_Key slot, and makes the group if need be.
func Join(device string, port int, group netip.Addr, slot int, qkey uint32) (*Membership, error) {
	const groupField, portField, qkeyField, classField, partitionField, levelField, flowField, stateField = 0, 1, 2, 6, 7, 12, 13, 16
	s, err := open(device, port)
	if err != nil {
		return nil, err
	}
	defer s.close()
	record, gid := make([]byte, 52), s.gid()
	copy(record, group.AsSlice())
	copy(record[16:], gid[:])
	wire.PutUint32(record[32:], qkey)
	record[48] = 1 // A full member.
	if slot < len(s.partitions()) {
		wire.PutUint16(record[40:], s.partitions()[slot])
	}
	mask := bits(groupField, portField, qkeyField, classField, partitionField, levelField, flowField, stateField)
	answer, err := s.ask(set, memberRecord, mask, record)
	m := &Membership{device: device, port: port, record: record}
	if err != nil {
		// The join may have got through and only its answer been lost.
		m.leaveThrough(s)
		return nil, fmt.Errorf("cannot join the multicast group %s: %w", group, err)
	}
	m.LID = wire.Uint16(answer[36:])
	return m, nil
}

// Leave gives the place up. The administrator would keep it for as long as the port is up.
func (m *Membership) Leave() {
	if s, err := open(m.device, m.port); err == nil {
		defer s.close()
		m.leaveThrough(s)
	}
}

func (m *Membership) leaveThrough(s *session) {
	const groupField, portField, stateField = 0, 1, 16
	// It fails when another end on the same port has left already.
	_, _ = s.ask(remove, memberRecord, bits(groupField, portField, stateField), m.record)
}

func bits(fields ...int) (mask uint64) {
	for _, field := range fields {
		mask |= 1 << field
	}
	return mask
}

// Path is what the administrator grants between two ports.
type Path struct {
	// Exists is false when it knows of none, and Reason then has its words.
	Exists bool   `json:"exists"`
	Reason string `json:"reason,omitzero"`
	SL     int    `json:"sl"`
	MTU    int    `json:"mtu"`
	// RateGbps is zero for a rate that is newer than this program.
	RateGbps float64 `json:"rate_gbps"`
}

// rates are in the order of their codes.
var rates = []float64{2: 2.5, 10, 30, 5, 20, 40, 60, 80, 120, 14, 56, 112, 168, 25, 100, 200, 300, 28, 50, 400, 600, 800, 1200, 63: 0}

// AskPath asks for the path from a port to a LID.
func AskPath(device string, port, lid int) (Path, error) {
	const toField, fromField, countField = 4, 5, 12
	s, err := open(device, port)
	if err != nil {
		return Path{}, err
	}
	defer s.close()
	record := make([]byte, 64)
	wire.PutUint16(record[40:], uint16(lid))
	wire.PutUint16(record[42:], uint16(s.c.port.base_lid))
	record[49] = 1
	answer, err := s.ask(get, pathRecord, bits(toField, fromField, countField), record)
	if errors.Is(err, errRefused) {
		return Path{Reason: err.Error()}, nil
	} else if err != nil {
		return Path{}, err
	}
	return Path{Exists: true, SL: int(answer[53] & 0xf), MTU: 128 << (answer[54] & 7), RateGbps: rates[answer[55]&63]}, nil
}
