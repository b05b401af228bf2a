// Command reference reads an audit log on standard input with Auditbeat's parser, and prints one
// JSON object an event: each dotted field name with its values.
package main

import (
	"bufio"
	"encoding/json"
	"log"
	"os"
	"strings"

	"github.com/elastic/go-libaudit/v2/aucoalesce"
	"github.com/elastic/go-libaudit/v2/auparse"
)

type stamp struct {
	millis int64
	serial uint32
}

func main() {
	// Records are grouped here because the library's reassembler holds only a few open events.
	events := map[stamp][]*auparse.AuditMessage{}
	var order []stamp
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		record, err := auparse.ParseLogLine(asKernelSentIt(lines.Text()))
		if err != nil {
			log.Fatalf("%v: %q", err, lines.Text())
		}
		key := stamp{record.Timestamp.UnixMilli(), record.Sequence}
		if events[key] == nil {
			order = append(order, key)
		}
		events[key] = append(events[key], record)
	}
	if err := lines.Err(); err != nil {
		log.Fatal(err)
	}

	output := json.NewEncoder(os.Stdout)
	for _, key := range order {
		event, err := aucoalesce.CoalesceMessages(events[key])
		if err != nil {
			log.Fatalf("event %d: %v", key.serial, err)
		}
		if err := output.Encode(fieldsOf(event)); err != nil {
			log.Fatal(err)
		}
	}
}

// Auditbeat listens to the kernel, so it never sees the host prefix and the names that auditd adds.
func asKernelSentIt(line string) string {
	line, _, _ = strings.Cut(line, "\x1d")
	if strings.HasPrefix(line, "node=") {
		_, line, _ = strings.Cut(line, " ")
	}
	return line
}
