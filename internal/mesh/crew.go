package mesh

// A crew runs jobs side by side. Its goroutines stay until it is closed, since a new one would have
// to grow its stack for each test.
type crew chan func()

func (c crew) do(job func()) {
	select {
	case c <- job:
	default:
		go func() {
			for ; job != nil; job = <-c {
				job()
			}
		}()
	}
}
