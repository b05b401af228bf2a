//! Threads, as the probe's `context.h` describes them.

use sealtrace_events::probe::{Namespaces, Task, UNSET};

use super::View;
use super::paths::{Backwards, LONGEST_NAME};
use crate::memory::Result;

/// The address of a `task_struct`. The kernel uses it again once the thread is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TaskRef(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ids {
    pub pid: u32,
    pub tid: u32,
}

impl View<'_> {
    /// `per_cpu` is the kernel's GS base. A process can set its own to anything.
    pub fn current_task(&self, per_cpu: u64) -> Result<TaskRef> {
        self.word(per_cpu, self.kernel.anchors.current_task).map(TaskRef)
    }

    pub fn ids(&self, task: TaskRef) -> Result<Ids> {
        Ok(Ids { pid: self.int(task.0, self.layout.task_pid)?, tid: self.int(task.0, self.layout.task_tid)? })
    }

    pub fn is_kernel_thread(&self, task: TaskRef) -> Result<bool> {
        const PF_KTHREAD: u32 = 0x0020_0000;
        Ok(self.int(task.0, self.layout.task_flags)? & PF_KTHREAD != 0)
    }

    /// Whether the call that it is in came through a 32-bit entry.
    pub fn is_compat_call(&self, task: TaskRef) -> Result<bool> {
        const TS_COMPAT: u32 = 2;
        Ok(self.int(task.0, self.layout.task_status)? & TS_COMPAT != 0)
    }

    /// For a thread that has not yet begun to exit.
    pub fn is_last_thread(&self, task: TaskRef) -> Result<bool> {
        Ok(self.int(self.word(task.0, self.layout.task_signal)?, self.layout.signal_live)? <= 1)
    }

    /// When its process began, on the guest's monotonic clock. With the pid, this names a process for a boot.
    pub fn started(&self, task: TaskRef) -> Result<u64> {
        self.word(self.word(task.0, self.layout.task_leader)?, self.layout.task_started)
    }

    pub fn task(&self, task: TaskRef) -> Result<Task> {
        let executable = self.program(task)?.map(|program| self.path(task, program)).transpose()?;
        Ok(Task {
            executable: executable.map(|path| path.text).unwrap_or_default(),
            cgroup: self.cgroup_path(self.cgroup_node(task)?)?,
            ..self.task_without_paths(task)?
        })
    }

    /// With `executable` and `cgroup` empty.
    pub fn task_without_paths(&self, task: TaskRef) -> Result<Task> {
        let layout = self.layout;
        let Ids { pid, tid } = self.ids(task)?;
        let credentials = self.word(task.0, layout.task_credentials)?;
        let id = |offset| self.int(credentials, offset);
        let audit_id = |offset: Option<u64>| offset.map_or(Ok(UNSET), |offset| self.int(task.0, offset));
        let terminal = self.word_if(self.word(task.0, layout.task_signal)?, layout.signal_terminal)?;
        let uts = self.word_if(self.word(task.0, layout.task_namespaces)?, layout.uts_namespace)?;
        Ok(Task {
            pid,
            tid,
            ppid: self.int(self.word(task.0, layout.task_parent)?, layout.task_pid)?,
            inner_pid: self.innermost_id(TaskRef(self.word(task.0, layout.task_leader)?))?.0,
            login_uid: audit_id(layout.task_login)?,
            session: audit_id(layout.task_session)?,
            uids: [id(layout.uid)?, id(layout.euid)?, id(layout.suid)?, id(layout.fsuid)?],
            gids: [id(layout.gid)?, id(layout.egid)?, id(layout.sgid)?, id(layout.fsgid)?],
            terminal: self.string_if(terminal, layout.terminal_name, 32)?,
            name: self.string(task.0, layout.task_name, 16)?,
            executable: Vec::new(),
            title: self.title(task)?,
            cgroup_id: self.word_if(self.cgroup_node(task)?, layout.kernfs_id)?,
            cgroup: Vec::new(),
            namespaces: self.namespaces(task, credentials)?,
            host_name: self.string_if(uts, layout.host_name, 64)?,
            ..Task::default()
        })
    }

    fn namespaces(&self, task: TaskRef, credentials: u64) -> Result<Namespaces> {
        let layout = self.layout;
        let all = self.word(task.0, layout.task_namespaces)?;
        let inode = |namespace: u64, offset: Option<u64>| {
            offset.filter(|_| namespace != 0).map_or(Ok(0), |offset| self.int(namespace, offset))
        };
        Ok(Namespaces {
            mount: inode(self.word_if(all, layout.mount_namespace)?, layout.mount_inode)?,
            pid: inode(self.innermost_id(task)?.1, layout.pid_inode)?,
            net: inode(self.word_if(all, layout.net_namespace)?, layout.net_inode)?,
            user: inode(self.word(credentials, layout.user_namespace)?, layout.user_inode)?,
            uts: inode(self.word_if(all, layout.uts_namespace)?, layout.uts_inode)?,
            ipc: inode(self.word_if(all, layout.ipc_namespace)?, layout.ipc_inode)?,
        })
    }

    /// Its folder in the unified hierarchy, or zero.
    fn cgroup_node(&self, task: TaskRef) -> Result<u64> {
        let layout = self.layout;
        let cgroup = self.word_if(self.word_if(task.0, layout.task_cgroups)?, layout.unified_cgroup)?;
        self.word_if(cgroup, layout.cgroup_node)
    }

    fn cgroup_path(&self, mut node: u64) -> Result<Vec<u8>> {
        let mut path = Backwards::default();
        loop {
            let parent = self.word_if(node, self.layout.kernfs_parent)?;
            if parent == 0 {
                return Ok(path.absolute());
            }
            if !path.prepend(&self.string_if(
                self.word_if(node, self.layout.kernfs_name)?,
                0,
                LONGEST_NAME,
            )?) {
                return Ok(path.relative());
            }
            node = parent;
        }
    }
}
