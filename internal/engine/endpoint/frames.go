package endpoint

// A FrameTask is a raw Ethernet test that only another tool's command line has.
type FrameTask string

// The tasks. Bursts and Rules take the place of send_lat's loops, and the others of send_bw's receiver.
const (
	// Bursts sends without waiting, and times the replies.
	Bursts FrameTask = "bursts"
	// Rules times the making of flow rules, and sends nothing.
	Rules FrameTask = "rules"
	// Forwarding returns each frame to its sender.
	Forwarding FrameTask = "forwarding"
	// Sniffing counts a copy of every frame that passes the port.
	Sniffing FrameTask = "sniffing"
)

// FrameKnobs are the Knobs of raw Ethernet.
type FrameKnobs struct {
	Task FrameTask
	// Depth and SignalEvery are those of the send queue in Bursts and Forwarding.
	Depth, SignalEvery int
	// ReplyEvery is the number of frames that draw one reply in Bursts.
	ReplyEvery int
	// QPs share the rules of Rules.
	QPs int
	// AnyPort receives IP packets whatever their protocol and port.
	AnyPort bool
}
