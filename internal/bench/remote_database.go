package main

import (
	"bytes"
	"fmt"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/checkup/checkup/internal/testutil/fakellm"
)

const (
	roundTripTime  = 20 * time.Millisecond
	remoteRowCount = 50_000
)

// measureRemoteDatabase connects checkup to Postgres through a proxy that adds roundTripTime.
func measureRemoteDatabase() {
	localRate := measureLocalRate()
	f := newFixture(fakellm.Options{})
	defer f.Close()
	database := f.startDatabase()
	defer database.Close()
	f.migrateDatabase()

	databaseConfig := requireValue(pgconn.ParseConfig(database.GetURL()))
	network, address := pgconn.NetworkAddress(databaseConfig.Host, databaseConfig.Port)
	proxy := requireValue(net.Listen("tcp", "127.0.0.1:0"))
	defer proxy.Close()
	go serveLatencyProxy(proxy, network, address)
	proxyURL := fmt.Sprintf("postgres://%s@%s/%s?sslmode=disable",
		databaseConfig.User, proxy.Addr(), databaseConfig.Database)
	f.environment = append(f.environment, "CHECKUP_DATABASE_URL="+proxyURL)

	smallRun := f.runTask(f.writeInput(10, generateShortConversation))
	printMeasurement("run, 10 conversations, 20 ms database round trip", "%s", smallRun)
	largeRun := f.runTask(f.writeInput(remoteRowCount, generateShortConversation), "--fresh")
	remoteRate := largeRun.computeRowsPerSecond(remoteRowCount)
	printMeasurement("run, 50,000 conversations", "%.0f rows/s, %.0f%% of the local rate",
		remoteRate, 100*remoteRate/localRate)
	f.measureReadCommands()
	f.measureEndpoints(2, false)
}

// measureLocalRate returns the rows per second of remoteRowCount conversations with a running private server.
func measureLocalRate() float64 {
	f := newFixture(fakellm.Options{})
	defer f.Close()
	database := f.startDatabase()
	defer database.Close()
	f.migrateDatabase()
	return f.runTask(f.writeInput(remoteRowCount, generateShortConversation)).computeRowsPerSecond(remoteRowCount)
}

// serveLatencyProxy forwards each connection of listener to address on network, until listener is closed.
func serveLatencyProxy(listener net.Listener, network, address string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		server := requireValue(net.Dial(network, address))
		go copyWithLatency(server, client)
		go copyWithLatency(client, server)
	}
}

// copyWithLatency copies source to destination with a delay of half of roundTripTime. It reads ahead, so that the
// delay does not reduce the bandwidth. It closes destination when source ends.
func copyWithLatency(destination, source net.Conn) {
	type chunk struct {
		deliveryTime time.Time
		data         []byte
	}
	chunks := make(chan chunk, 1024)
	go func() {
		defer close(chunks)
		buffer := make([]byte, 1<<16)
		for {
			byteCount, err := source.Read(buffer)
			if err != nil {
				return
			}
			chunks <- chunk{deliveryTime: time.Now().Add(roundTripTime / 2), data: bytes.Clone(buffer[:byteCount])}
		}
	}()
	for next := range chunks {
		time.Sleep(time.Until(next.deliveryTime))
		// If destination is closed, the copy in the opposite direction closes source, which ends this loop.
		_, _ = destination.Write(next.data)
	}
	_ = destination.Close()
}
