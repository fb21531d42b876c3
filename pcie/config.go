package pcie

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"path"
)

// Offsets and values in a function's config space.
const (
	headerSize        = 64
	conventionalSize  = 256
	statusOffset      = 0x06
	statusHasList     = 0x10
	firstCapability   = 0x34
	expressCapability = 0x10

	// These are counted from the start of the PCI Express capability.
	portTypeOffset      = 0x02
	deviceControlOffset = 0x08
	expressSize         = deviceControlOffset + 2

	rootPortType       = 4
	relaxedOrderingBit = 0x0010
)

var (
	errUnreadable = errors.New("its config space cannot be read")
	errHeaderOnly = errors.New("reading its config space past 64 bytes needs root on the host")
	errDamaged    = errors.New("its config space is damaged")
	errNotExpress = errors.New("it has no PCI Express capability")
)

// express is the part of a function's PCI Express capability that matters here.
type express struct {
	rootPort        bool
	relaxedOrdering bool
}

func readExpress(sys fs.FS, function string) (express, error) {
	config, err := readFile(sys, path.Join(function, "config"))
	if err != nil {
		return express{}, errUnreadable
	}
	return parseExpress(config)
}

func parseExpress(config []byte) (express, error) {
	switch {
	case len(config) == headerSize:
		return express{}, errHeaderOnly
	// A function that has dropped off the bus reads as all ones.
	case len(config) < conventionalSize, binary.LittleEndian.Uint16(config[statusOffset:]) == 0xffff:
		return express{}, errDamaged
	case config[statusOffset]&statusHasList == 0:
		return express{}, errNotExpress
	}
	var seen [conventionalSize]bool
	// The two low bits of a pointer are reserved.
	for at := int(config[firstCapability] &^ 3); at != 0; at = int(config[at+1] &^ 3) {
		if at < headerSize || seen[at] {
			return express{}, errDamaged
		}
		seen[at] = true
		if config[at] != expressCapability {
			continue
		}
		if at+expressSize > conventionalSize {
			return express{}, errDamaged
		}
		return express{
			rootPort:        config[at+portTypeOffset]>>4 == rootPortType,
			relaxedOrdering: binary.LittleEndian.Uint16(config[at+deviceControlOffset:])&relaxedOrderingBit != 0,
		}, nil
	}
	return express{}, errNotExpress
}
