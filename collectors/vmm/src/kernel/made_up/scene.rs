//! The made-up guest's processes and files.

use super::tables::{self, Tables};
use super::{CONSTANTS, DIRECT, Guest, TEXT, USER, offset};
use crate::kernel::Place;
use crate::memory::PAGE;

const FOLDER: u64 = 0o040_755;
const FILE: u64 = 0o100_600;
const LINK: u64 = 0o120_777;

impl Guest {
    pub(super) fn set_scene(&mut self, levels: u32) {
        let variables = ["vmcoreinfo_data", "init_uts_ns", "tk_fast_mono", "init_task"];
        self.things.extend(variables.into_iter().zip((TEXT + CONSTANTS + PAGE..).step_by(0x800)));
        let note = self.text(format!("OSRELEASE=made-up\nSYMBOL(_stext)={TEXT:x}\n").as_bytes());
        self.put(self.things["vmcoreinfo_data"], note);
        self.write(self.things["init_uts_ns"] + offset("uts_namespace", "name.release"), b"made\x1bup");
        let reading = self.things["tk_fast_mono"] + offset("tk_fast", "base");
        self.set(reading, "tk_read_base", &[("base", 1000), ("base_real", 1 << 61)]);
        self.add_names();
        self.add_tasks(levels);
    }

    fn text(&mut self, text: &[u8]) -> u64 {
        let address = self.allocate(text.len() as u64 + 8, 8);
        self.write(address, text);
        address
    }

    /// At the front of a list.
    fn link(&mut self, head: u64, node: u64) {
        let at = (head - if head >= TEXT { TEXT } else { DIRECT }) as usize;
        self.put(node, u64::from_le_bytes(self.bytes[at..].as_chunks().0[0]));
        self.put(head, node);
    }

    /// Its own parent if it has none. Its inode's number counts the things made so far.
    fn entry(&mut self, parent: Option<&str>, name: &'static str, mode: u64) -> u64 {
        let filesystem = self.make("super_block", &[("s_dev", 259 << 20 | 3)]);
        let inode = self.make("inode", &[]) + offset("socket_alloc", "vfs_inode");
        self.set(
            inode,
            "inode",
            &[("i_mode", mode), ("i_ino", self.things.len() as u64), ("i_sb", filesystem)],
        );
        let text = self.text(name.as_bytes());
        let entry = self.make("dentry", &[("d_name.name", text), ("d_name.len", name.len() as u64)]);
        let parent = parent.map_or(entry, |parent| self.things[parent]);
        self.set(entry, "dentry", &[("d_parent", parent), ("d_inode", if mode == 0 { 0 } else { inode })]);
        self.put(entry + offset("dentry", "d_hash") + 8, 1);
        if parent != entry {
            self.link(parent + offset("dentry", "d_children"), entry + offset("dentry", "d_sib"));
        }
        self.things.insert(name, entry);
        inode
    }

    fn mount(&mut self, name: &'static str, root: &str, on: Option<(&str, &str)>) {
        let mount = self.make("mount", &[]);
        self.things.insert(name, mount);
        let (parent, point) =
            on.map_or((mount, 0), |(parent, point)| (self.things[parent], self.things[point]));
        self.set(mount, "mount", &[("mnt_parent", parent), ("mnt_mountpoint", point)]);
        self.set(mount + offset("mount", "mnt"), "vfsmount", &[("mnt_root", self.things[root])]);
        if parent != mount {
            self.link(parent + offset("mount", "mnt_mounts"), mount + offset("mount", "mnt_child"));
        }
    }

    pub fn place(&self, mount: &str, entry: &str) -> Place {
        Place { mount: self.things[mount] + offset("mount", "mnt"), dentry: self.things[entry] }
    }

    fn put_place(&mut self, address: u64, entry: &str) {
        let place = self.place("disk", entry);
        self.put(address, place.mount);
        self.put(address + 8, place.dentry);
    }

    fn open(&mut self, entry: &str) -> u64 {
        let file = self.make("file", &[("f_flags", 2)]);
        self.put_place(file + offset("file", "f_path"), entry);
        file
    }

    fn add_names(&mut self) {
        self.entry(None, "/", FOLDER);
        self.entry(None, "tmpfs", FOLDER);
        for (parent, name, mode) in [
            ("/", "home", FOLDER),
            ("/", "bin", FOLDER),
            ("/", "run", FOLDER),
            ("home", "secret", FILE),
            ("home", "gone", 0),
            ("bin", "cat", FILE),
            ("tmpfs", "note", FILE),
        ] {
            self.entry(Some(parent), name, mode);
        }
        self.things.insert("program", self.things["cat"]);
        for (name, target) in [("link", "home"), ("loop", "/loop")] {
            let (inode, text) = (self.entry(Some("/"), name, LINK), self.text(target.as_bytes()));
            self.set(inode, "inode", &[("i_link", text)]);
        }
        self.mount("disk", "/", None);
        self.mount("memory", "tmpfs", Some(("disk", "run")));
        self.entry(None, "[eventfd]", 0o600);

        let ends = ["near", "far"]
            .map(|name| self.entry(None, name, 0o140_777) - offset("socket_alloc", "vfs_inode"));
        let states = ends.map(|_| self.make("sock_common", &[("skc_family", 1)]));
        let address =
            self.make("unix_address", &[("len", 6), ("name", u64::from_le_bytes(*b"\x01\0/far\0\0"))]);
        for side in 0..2 {
            self.set(ends[side], "socket", &[("type", 1), ("sk", states[side])]);
            self.set(states[side], "sock", &[("sk_socket", ends[side])]);
            self.set(
                states[side],
                "unix_sock",
                &[("peer", states[1 - side]), ("addr", address * side as u64)],
            );
        }
        self.things.insert("address", address);
    }

    fn add_tasks(&mut self, levels: u32) {
        let (root, page) = (self.allocate(PAGE, PAGE), self.allocate(PAGE, PAGE));
        let user_tables = Tables { root: root - DIRECT, levels };
        self.map(user_tables, USER, page - DIRECT, PAGE, tables::USER);
        self.map(user_tables, USER - PAGE, page - DIRECT, PAGE, 0);
        self.map(user_tables, DIRECT, 0, 1 << 30, tables::WRITABLE);
        self.write(page, b"cat\0secret\0");
        self.write(page + PAGE - 8, b"\0one\0two");

        let (program, secret) = (self.open("program"), self.open("secret"));
        let area = self.make("vm_area_struct", &[("vm_flags", 0x88), ("vm_file", secret)]);
        let [branch, leaf] = [(); 2].map(|()| self.allocate(256, 256));
        let nodes = [(branch + 8, u64::MAX), (branch + 80, leaf | 1 << 3 | 4), (leaf + 8, 0xfff)];
        for (at, value) in nodes.into_iter().chain([(leaf + 16, u64::MAX), (leaf + 136, area)]) {
            self.put(at, value);
        }
        let memory = self.make("mm_struct", &[("pgd", root), ("exe_file", program), ("arg_start", USER)]);
        self.set(memory, "mm_struct", &[("arg_end", USER + 11), ("mm_mt.ma_root", branch | 3 << 3 | 6)]);

        let (slots, closing) = (self.allocate(512, 8), self.text(&[1 << 3]));
        for (number, file) in (3..).zip([secret, self.open("near"), self.open("[eventfd]")]) {
            self.put(slots + number * 8, file);
        }
        let table = self.make("fdtable", &[("max_fds", 64), ("fd", slots), ("close_on_exec", closing)]);
        let (files, places) = (self.make("files_struct", &[("fdt", table)]), self.make("fs_struct", &[]));
        self.put_place(places + offset("fs_struct", "root"), "/");
        self.put_place(places + offset("fs_struct", "pwd"), "home");

        let (top, name) = (self.make("kernfs_node", &[]), self.text(b"user.slice"));
        let slice = self.make("kernfs_node", &[("id", 9), ("name", name), ("parent", top)]);
        let cgroup = self.make("cgroup", &[("kn", slice)]);
        let (cgroups, credentials) =
            (self.make("css_set", &[("dfl_cgrp", cgroup)]), self.make("cred", &[("euid", 7)]));
        self.things.extend([("mm", memory), ("branch", branch), ("table", table), ("slice", slice)]);

        let [tree, low, high] = [(); 3].map(|()| self.allocate(1024, 8));
        let slot = |node: u64, number: u64| node + offset("xa_node", "slots") + number * 8;
        self.set(tree, "xa_node", &[("shift", 6)]);
        self.put(slot(tree, 0), low | 2);
        self.put(slot(tree, 1), high | 2);
        let namespace = self.make("pid_namespace", &[("idr.idr_rt.xa_head", tree | 2)]);
        let idle = self.things["init_task"];
        for (name, pid) in [("cat", 70), ("init", 1), ("idle", 0)] {
            let task = if pid == 0 { idle } else { self.make("task_struct", &[]) };
            let numbers =
                self.make("pid", &[("numbers", pid), ("tasks", task + offset("task_struct", "pid_links"))]);
            self.put(numbers + offset("pid", "numbers") + 8, namespace);
            self.put(slot(if pid < 64 { low } else { high }, pid % 64), numbers);
            let (signal, stack) = (self.make("signal_struct", &[("live", 1)]), self.allocate(0x100, 8));
            self.put(stack + 0x100 - 7 * 8, pid + 1000);
            self.write(task + offset("task_struct", "comm"), name.as_bytes());
            let own =
                [("pid", pid), ("tgid", pid), ("start_time", pid), ("thread_pid", numbers), ("stack", stack)];
            self.set(task, "task_struct", &own);
            self.set(
                task,
                "task_struct",
                &[("real_parent", idle), ("group_leader", task), ("signal", signal)],
            );
            let shared = [
                ("mm", memory),
                ("files", files),
                ("fs", places),
                ("cred", credentials),
                ("cgroups", cgroups),
            ];
            self.set(task, "task_struct", &shared);
            self.link(
                signal + offset("signal_struct", "thread_head"),
                task + offset("task_struct", "thread_node"),
            );
            if task != idle {
                self.link(idle + offset("task_struct", "tasks"), task + offset("task_struct", "tasks"));
            }
            self.things.insert(name, task);
        }
        let current = self.text(&self.things["cat"].to_le_bytes());
        self.things.insert("current", current);
    }
}
