package model

import "time"

// Spec says everything about a test. A zero or nil field is left to bandscope; Options describes
// each. Pointer fields are replaced and never written through, so copies are independent.
type Spec struct {
	Test      string `json:"test"`
	Transport string `json:"transport,omitzero"`

	Size       int           `json:"size,omitzero"`
	Iterations int           `json:"iterations,omitzero"`
	Duration   time.Duration `json:"duration_ns,omitzero"`

	QPs             int   `json:"qps,omitzero"`
	TxDepth         int   `json:"tx_depth,omitzero"`
	RxDepth         int   `json:"rx_depth,omitzero"`
	CQMod           int   `json:"cq_mod,omitzero"`
	PostList        int   `json:"post_list,omitzero"`
	RecvPostList    int   `json:"recv_post_list,omitzero"`
	Inline          *int  `json:"inline,omitzero"`
	Outstanding     int   `json:"outstanding,omitzero"`
	RelaxedOrdering *bool `json:"relaxed_ordering,omitzero"`
	SRQ             bool  `json:"srq,omitzero"`
	Credits         *bool `json:"credits,omitzero"`

	Bidirectional bool   `json:"bidirectional,omitzero"`
	Reversed      bool   `json:"reversed,omitzero"`
	Rate          Rate   `json:"rate,omitzero"`
	Verify        bool   `json:"verify,omitzero"`
	Immediate     *bool  `json:"immediate,omitzero"`
	AtomicOp      string `json:"atomic_op,omitzero"`
	Probe         bool   `json:"probe,omitzero"`
	Multicast     bool   `json:"multicast,omitzero"`

	MAC           string `json:"mac,omitzero"`
	PeerMAC       string `json:"peer_mac,omitzero"`
	IP            string `json:"ip,omitzero"`
	PeerIP        string `json:"peer_ip,omitzero"`
	FramePort     int    `json:"frame_port,omitzero"`
	PeerFramePort int    `json:"peer_frame_port,omitzero"`
	VLAN          *int   `json:"vlan,omitzero"`
	VLANPriority  int    `json:"vlan_priority,omitzero"`
	Ethertype     int    `json:"ethertype,omitzero"`
	TCPHeader     bool   `json:"tcp_header,omitzero"`
	Promiscuous   bool   `json:"promiscuous,omitzero"`
	Flows         int    `json:"flows,omitzero"`
	FlowBurst     int    `json:"flow_burst,omitzero"`

	SocketBuffer int   `json:"socket_buffer,omitzero"`
	NoDelay      *bool `json:"no_delay,omitzero"`
	Touch        bool  `json:"touch,omitzero"`

	Function      string `json:"function,omitzero"`
	Tagged        bool   `json:"tagged,omitzero"`
	Operation     string `json:"operation,omitzero"`
	Datatype      string `json:"datatype,omitzero"`
	SizeSet       string `json:"size_set,omitzero"`
	Endpoint      string `json:"endpoint,omitzero"`
	AddressVector string `json:"address_vector,omitzero"`
	Domain        string `json:"domain,omitzero"`
	PeerDomain    string `json:"peer_domain,omitzero"`
	Completion    string `json:"completion,omitzero"`
	CQFormat      string `json:"cq_format,omitzero"`
	Selective     string `json:"selective,omitzero"`
	Signalled     string `json:"signalled,omitzero"`
	MessageFlag   string `json:"message_flag,omitzero"`
	EQWait        string `json:"eq_wait,omitzero"`
	CQWait        string `json:"cq_wait,omitzero"`
	CounterWait   string `json:"counter_wait,omitzero"`
	Progress      string `json:"progress,omitzero"`
	Threading     string `json:"threading,omitzero"`
	Mode          string `json:"mode,omitzero"`
	MRMode        string `json:"mr_mode,omitzero"`
	Capabilities  string `json:"capabilities,omitzero"`

	Threads  int    `json:"threads,omitzero"`
	CPUs     string `json:"cpus,omitzero"`
	PeerCPUs string `json:"peer_cpus,omitzero"`
	Events   bool   `json:"events,omitzero"`
	PostAPI  string `json:"post_api,omitzero"`

	MTU          int    `json:"mtu,omitzero"`
	Device       string `json:"device,omitzero"`
	Port         int    `json:"port,omitzero"`
	GIDIndex     *int   `json:"gid_index,omitzero"`
	PeerDevice   string `json:"peer_device,omitzero"`
	PeerPort     int    `json:"peer_port,omitzero"`
	PeerGIDIndex *int   `json:"peer_gid_index,omitzero"`
	IPv6         bool   `json:"ipv6,omitzero"`
	RDMACM       *bool  `json:"rdma_cm,omitzero"`
	DataPort     int    `json:"data_port,omitzero"`

	// Cards is "all", or a list such as "mlx5_0,mlx5_1/2". PeerCards lists their partners.
	Cards     string `json:"cards,omitzero"`
	PeerCards string `json:"peer_cards,omitzero"`

	DualPort         bool   `json:"dual_port,omitzero"`
	SecondDevice     string `json:"second_device,omitzero"`
	SecondPort       int    `json:"second_port,omitzero"`
	PeerSecondDevice string `json:"peer_second_device,omitzero"`
	PeerSecondPort   int    `json:"peer_second_port,omitzero"`

	SL           *int   `json:"sl,omitzero"`
	TrafficClass *int   `json:"traffic_class,omitzero"`
	ToS          *int   `json:"tos,omitzero"`
	FlowLabels   string `json:"flow_labels,omitzero"`
	PKeyIndex    *int   `json:"pkey_index,omitzero"`
	HopLimit     int    `json:"hop_limit,omitzero"`
	QPTimeout    *int   `json:"qp_timeout,omitzero"`
	Retries      *int   `json:"retries,omitzero"`

	// Memory is "host", "cuda" or "rocm". The last two may name a GPU, as in "cuda:1" or "cuda:0000:1b:00.0".
	Memory     string `json:"memory,omitzero"`
	PeerMemory string `json:"peer_memory,omitzero"`

	// These are features of some vendors' cards.
	OutOfOrder        *bool  `json:"out_of_order,omitzero"`
	DCStreams         int    `json:"dc_streams,omitzero"`
	CongestionControl string `json:"congestion_control,omitzero"`
	Unsolicited       bool   `json:"unsolicited,omitzero"`
	NullRegion        bool   `json:"null_region,omitzero"`
	TPHHint           *int   `json:"tph_hint,omitzero"`
	TPHMemory         string `json:"tph_memory,omitzero"`

	WorkingSet     int  `json:"working_set,omitzero"`
	HugePages      bool `json:"huge_pages,omitzero"`
	RegionPerQP    bool `json:"region_per_qp,omitzero"`
	OnDemandPaging bool `json:"on_demand_paging,omitzero"`

	Warmup       *time.Duration `json:"warmup_ns,omitzero"`
	Interval     time.Duration  `json:"interval_ns,omitzero"`
	StallTimeout time.Duration  `json:"stall_timeout_ns,omitzero"`
	Counters     string         `json:"counters,omitzero"`
	Route        bool           `json:"route,omitzero"`

	MinBandwidth  float64       `json:"min_bits_per_second,omitzero"`
	MinRate       float64       `json:"min_messages_per_second,omitzero"`
	MaxLatency    time.Duration `json:"max_latency_ns,omitzero"`
	LatencyFigure string        `json:"latency_figure,omitzero"`
	// MinLinkShare and MaxLoss are shares, from 0 to 1.
	MinLinkShare float64  `json:"min_link_share,omitzero"`
	MaxLoss      *float64 `json:"max_loss,omitzero"`
}

// Rate is payload throughput. A latency test's messages are its round trips. As a Spec's pace, it
// has one field or the other.
type Rate struct {
	BitsPerSecond     float64 `json:"bits_per_second,omitzero"`
	MessagesPerSecond float64 `json:"messages_per_second,omitzero"`
}

// HasThreshold reports whether s asks for its figures to be judged.
func (s Spec) HasThreshold() bool {
	return s.MinBandwidth != 0 || s.MinRate != 0 || s.MaxLatency != 0 || s.MinLinkShare != 0 || s.MaxLoss != nil
}
