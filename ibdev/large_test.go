package ibdev

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

const largeTable = 256

// writeLargeHost writes real files, since opening them is most of what listing costs. Files with
// the same text are hard links within a device, which only makes the tree quicker to write.
func writeLargeHost(b *testing.B, devices, used int) string {
	b.Helper()
	root := b.TempDir()
	for device := range devices {
		port := fmt.Sprintf("%s/%s/mlx5_%d/ports/1", root, classFolder, device)
		written := map[string]string{}
		write := func(name, text string) {
			name = filepath.Join(port, name)
			var err error
			if first, exists := written[text]; exists {
				err = os.Link(first, name)
			} else {
				written[text] = name
				err = errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644))
			}
			if err != nil {
				b.Fatal(err)
			}
		}
		write("link_layer", Ethernet)
		for slot := range largeTable {
			if slot >= used {
				write(fmt.Sprint("gids/", slot), zeroGID)
				continue
			}
			write(fmt.Sprint("gids/", slot), "0000:0000:0000:0000:0000:ffff:c000:0201")
			write(fmt.Sprint("gid_attrs/types/", slot), TypeRoCEv2)
			write(fmt.Sprint("gid_attrs/ndevs/", slot), "eth0")
		}
	}
	return root
}

func BenchmarkList(b *testing.B) {
	for _, used := range []int{8, largeTable} {
		for _, count := range []int{64, 640} {
			b.Run(fmt.Sprintf("used=%d/devices=%d", used, count), func(b *testing.B) {
				sys := os.DirFS(writeLargeHost(b, count, used))
				for b.Loop() {
					devices, err := List(sys)
					if err != nil || len(devices) != count {
						b.Fatalf("%d devices, %v", len(devices), err)
					}
					if port := devices[count-1].Ports[0]; port.GIDSlots != largeTable || len(port.GIDs) != used {
						b.Fatalf("%d GIDs in %d slots", len(port.GIDs), port.GIDSlots)
					}
				}
			})
		}
	}
}
