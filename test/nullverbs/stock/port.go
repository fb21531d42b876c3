package stock

import (
	"fmt"
	"net"
	"os"
	"regexp"
)

// Loopback is the address at which clients reach their servers.
const Loopback = "127.0.0.1"

// FreePort is a TCP port of Loopback that nothing had a moment ago.
func FreePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(Loopback)})
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

// Listens asks the kernel of the host whose files read returns, because perftest would take a trial
// connection for its one client.
func Listens(port int, read func(path string) string) bool {
	return regexp.MustCompile(fmt.Sprintf(`:%04X 0+:0000 0A `, port)).MatchString(read("/proc/net/tcp6") + read("/proc/net/tcp"))
}

func readHere(path string) string {
	text, _ := os.ReadFile(path) // A kernel without IPv6 lacks that table.
	return string(text)
}
