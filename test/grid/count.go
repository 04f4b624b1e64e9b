package main

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
)

// countMessages passes DNS over TCP on to a server, and counts what the clients send.
func countMessages(b *bench, upstream string) (addr string, messages *atomic.Int64) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	b.must(err)
	b.Cleanup(func() { _ = listener.Close() })
	messages = &atomic.Int64{}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", upstream)
			b.must(err)
			go relay(client, server, messages)
		}
	}()
	return listener.Addr().String(), messages
}

// relay ends when either side closes. dnsctl reports any other failure.
func relay(client, server net.Conn, messages *atomic.Int64) {
	defer server.Close()
	go func() {
		defer client.Close()
		_, _ = io.Copy(client, server)
	}()
	sent := bufio.NewReader(io.TeeReader(client, server))
	for {
		var length uint16
		if err := binary.Read(sent, binary.BigEndian, &length); err != nil {
			return
		}
		messages.Add(1)
		_, _ = sent.Discard(int(length))
	}
}

// etcdRequests returns how many reads and writes etcd has had, by its own metrics.
func etcdRequests(b *bench, addr string) (total int) {
	reply, err := http.Get("http://" + addr + "/metrics")
	b.must(err)
	defer reply.Body.Close()
	metrics, err := io.ReadAll(reply.Body)
	b.must(err)
	for line := range strings.Lines(string(metrics)) {
		if strings.HasPrefix(line, "grpc_server_started_total{") && strings.Contains(line, `"etcdserverpb.KV"`) {
			count, err := strconv.ParseFloat(strings.Fields(line)[1], 64)
			b.must(err)
			total += int(count)
		}
	}
	return total
}
