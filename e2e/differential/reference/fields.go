package main

import (
	"fmt"
	"strings"

	"github.com/elastic/go-libaudit/v2/aucoalesce"
)

type fields map[string][]string

var credentials = map[string]string{
	"uid": "user", "gid": "user.group", "auid": "user.audit",
	"euid": "user.effective", "egid": "user.effective.group",
	"suid": "user.saved", "sgid": "user.saved.group",
	"fsuid": "user.filesystem", "fsgid": "user.filesystem.group",
}

// fieldsOf names an event's parts as Auditbeat's auditd module does, but for `auditd.summary`.
func fieldsOf(event *aucoalesce.Event) fields {
	out := fields{}
	out.set("@timestamp", event.Timestamp.UTC().Format("2006-01-02T15:04:05.000Z"))
	out.set("auditd.sequence", fmt.Sprint(event.Sequence))
	out.set("auditd.message_type", strings.ToLower(event.Type.String()))
	out.set("auditd.result", event.Result)
	out.setID("auditd.session", event.Session)
	out.set("tags", event.Tags...)

	out.set("event.kind", "event")
	out.set("event.kind", event.ECS.Event.Kind)
	out.set("event.action", event.Summary.Action)
	out.set("event.category", event.ECS.Event.Category...)
	out.set("event.type", event.ECS.Event.Type...)
	out.set("event.outcome", strings.Replace(event.Result, "fail", "failure", 1))

	for key, value := range event.Data {
		out.set("auditd.data."+strings.Replace(key, "socket_", "socket.", 1), value)
	}
	for index, path := range event.Paths {
		out.setAll(fmt.Sprintf("auditd.paths.%d.", index), path)
	}

	process := event.Process
	out.set("process.args", process.Args...)
	out.setAll("process.", map[string]string{
		"pid": process.PID, "parent.pid": process.PPID, "name": process.Name,
		"title": process.Title, "executable": process.Exe, "working_directory": process.CWD,
	})
	if file := event.File; file != nil {
		out.setAll("file.", map[string]string{
			"path": file.Path, "device": file.Device, "inode": file.Inode,
			"mode": file.Mode, "uid": file.UID, "gid": file.GID,
		})
		out.setAll("file.selinux.", file.SELinux)
	}
	out.setAddress("source.", event.Source)
	out.setAddress("destination.", event.Dest)
	if event.Net != nil {
		out.set("network.direction", event.Net.Direction.String())
	}
	out.setUsers(event)
	return out
}

func (out fields) setUsers(event *aucoalesce.Event) {
	for key, id := range event.User.IDs {
		prefix, known := credentials[key]
		if !known {
			prefix = "user." + key
		}
		out.setID(prefix+".id", id)
	}
	out.setAll("user.selinux.", event.User.SELinux)
	// For logins and account changes, the library then says whom `user` should mean.
	for prefix, entity := range map[string]aucoalesce.ECSEntityData{
		"user": event.ECS.User.ECSEntityData, "user.effective": event.ECS.User.Effective,
		"user.target": event.ECS.User.Target, "group": event.ECS.Group,
	} {
		if entity != (aucoalesce.ECSEntityData{}) {
			delete(out, prefix+".id")
			out.setID(prefix+".id", entity.ID)
			out.set(prefix+".name", entity.Name)
		}
	}
}

func (out fields) setAddress(prefix string, address *aucoalesce.Address) {
	if address != nil {
		out.setAll(prefix, map[string]string{"ip": address.IP, "port": address.Port, "path": address.Path})
	}
}

func (out fields) setID(name, id string) {
	if id != "unset" {
		out.set(name, id)
	}
}

func (out fields) setAll(prefix string, values map[string]string) {
	for key, value := range values {
		out.set(prefix+key, value)
	}
}

// set writes each byte as one character, since JSON would replace those that are not UTF-8.
func (out fields) set(name string, values ...string) {
	if len(values) == 0 || len(values) == 1 && values[0] == "" {
		return
	}
	out[name] = nil
	for _, value := range values {
		characters := make([]rune, len(value))
		for index := range characters {
			characters[index] = rune(value[index])
		}
		out[name] = append(out[name], string(characters))
	}
}
