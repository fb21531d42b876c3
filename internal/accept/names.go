package accept

import (
	"net"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
)

// namesOf takes from each address as much as leaves it unique: its scheme and user, and its port.
func namesOf(addresses []string) []string {
	names := make([]string, len(addresses))
	for _, shorten := range []func(string) string{func(address string) string { return address }, withoutLogin, bareName} {
		short, counts := lists.Map(addresses, shorten), lists.CountBy(addresses, shorten)
		for i, name := range short {
			if counts[name] == 1 && name != "" {
				names[i] = name
			}
		}
	}
	return names
}

func withoutLogin(address string) string {
	if _, rest, found := strings.Cut(address, "://"); found {
		return rest[strings.LastIndex(rest, "@")+1:]
	}
	return address
}

func bareName(address string) string {
	if name, _, err := net.SplitHostPort(withoutLogin(address)); err == nil {
		return name
	}
	return withoutLogin(address)
}
