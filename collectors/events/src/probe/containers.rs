//! Tells a container by the cgroup that its runtime made for it.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Container {
    pub runtime: &'static str,
    /// 64 hex digits, or the name where the runtime uses that.
    pub id: String,
}

impl Container {
    /// What its runtime's own commands would show.
    pub fn short_id(&self) -> &str {
        if is_digest(&self.id) { &self.id[..12] } else { &self.id }
    }
}

/// With systemd's cgroup driver: `PREFIX<digest>.scope`.
const SCOPES: [(&str, &str); 5] = [
    ("docker-", "docker"),
    ("cri-containerd-", "containerd"),
    ("nerdctl-", "containerd"),
    ("crio-", "cri-o"),
    ("libpod-", "podman"),
];

/// The outermost one counts: what is below it is named by the container itself.
pub fn container(cgroup: &str) -> Option<Container> {
    let mut parent = "";
    cgroup.split('/').find_map(|step| {
        let found = in_step(std::mem::replace(&mut parent, step), step, cgroup.starts_with("/kubepods"));
        found
            .filter(|(_, id)| !id.is_empty())
            .map(|(runtime, id)| Container { runtime, id: id.replace("\\x2d", "-") })
    })
}

fn in_step<'a>(parent: &str, step: &'a str, is_kubernetes: bool) -> Option<(&'static str, &'a str)> {
    let unit = step.strip_suffix(".scope").unwrap_or(step);
    let by_digest = |&(prefix, runtime): &(&str, &'static str)| {
        unit.strip_prefix(prefix).filter(|id| is_digest(id)).map(|id| (runtime, id))
    };
    if let Some(found) = SCOPES.iter().find_map(by_digest) {
        return Some(found);
    }
    if is_digest(step) {
        let runtime = match parent {
            "docker" => "docker",
            _ if is_kubernetes => "kubernetes",
            _ => "containerd",
        };
        return Some((runtime, step));
    }
    if let Some(name) = step.strip_prefix("lxc.payload.") {
        return Some(("lxc", name));
    }
    let service = step.strip_prefix("systemd-nspawn@").and_then(|name| name.strip_suffix(".service"));
    // libvirt registers its virtual machines in the same slice.
    let scope =
        unit.strip_prefix("machine-").filter(|name| parent == "machine.slice" && !name.starts_with("qemu"));
    service.or(scope).map(|name| ("systemd-nspawn", name))
}

fn is_digest(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runtimes_cgroup_is_told() {
        let (id, other) = ("3f".repeat(32), "a0".repeat(32));
        for (cgroup, expected) in [
            (format!("/system.slice/docker-{id}.scope"), Some(("docker", &*id))),
            (format!("/docker/{id}/docker/{other}"), Some(("docker", &id))),
            (
                format!("/kubepods.slice/kubepods-pod1.slice/cri-containerd-{id}.scope"),
                Some(("containerd", &id)),
            ),
            (format!("/kubepods/burstable/pod1/{id}"), Some(("kubernetes", &id))),
            (format!("/machine.slice/libpod-{id}.scope/container"), Some(("podman", &id))),
            (format!("/machine.slice/libpod-conmon-{id}.scope"), None),
            ("/lxc.payload.web/init.scope".into(), Some(("lxc", "web"))),
            ("/machine.slice/machine-web\\x2d1.scope/payload".into(), Some(("systemd-nspawn", "web-1"))),
            ("/machine.slice/systemd-nspawn@db.service/payload".into(), Some(("systemd-nspawn", "db"))),
            ("/machine.slice/machine-qemu\\x2d1\\x2dvm.scope".into(), None),
            ("/system.slice/docker.service".into(), None),
            ("/".into(), None),
        ] {
            let found = container(&cgroup);
            assert_eq!(found.as_ref().map(|found| (found.runtime, &*found.id)), expected, "{cgroup}");
        }
    }
}
