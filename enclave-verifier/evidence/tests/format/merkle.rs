use sealtrace_evidence::{Hash, merkle};

/// The leaves and roots that Certificate Transparency's implementations test with.
const LEAVES: [&str; 8] =
    ["", "00", "10", "2021", "3031", "40414243", "5051525354555657", "606162636465666768696a6b6c6d6e6f"];
const ROOTS: [&str; 9] = [
    "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    "6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d",
    "fac54203e7cc696cf0dfcb42c92a1d9dbaf70ad9e621f4bd8d98662f00e3c125",
    "aeb6bcfe274b70a14fb067a5e5578264db0fa9b51af5e0ba159158f329e06e77",
    "d37ee418976dd95753c1c73862b9398fa2a2cf9b4ff0fdfe8b30cd95209614b7",
    "4e3bbb1f7b478dcfe71fb631631519a3bca12c9aefca1612bfce4c13a86264d4",
    "76e67dadbcdf1e10e1b74ddc608abd2f98dfb16fbce75277b5232a127f2087ef",
    "ddb89be403809e325750d3d263cd78929c2942b7942a34b77e122c9594a74c8c",
    "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328",
];

#[test]
fn roots_are_the_known_answers() {
    let leaves = LEAVES.map(|leaf| merkle::leaf(&hex::decode(leaf).unwrap()));
    for (count, root) in ROOTS.iter().enumerate() {
        assert_eq!(&hex::encode(merkle::root(leaves[..count].iter().copied())), root);
    }
}

#[test]
fn a_path_proves_its_leaf_at_its_index_only() {
    for count in 1..=33u8 {
        let leaves: Vec<Hash> = (0..count).map(|byte| merkle::leaf(&[byte])).collect();
        let root = Some(merkle::root(leaves.iter().copied()));
        assert_eq!(merkle::path(&leaves, count.into()), None);
        for (index, &leaf) in leaves.iter().enumerate() {
            let path = merkle::path(&leaves, index).unwrap();
            let climb =
                |at: usize, path: &[Hash]| merkle::root_from_path(leaf, at as u64, count.into(), path);
            for claimed in 0..=leaves.len() {
                assert_eq!(climb(claimed, &path) == root, claimed == index);
            }
            assert_eq!(climb(index, &[&path[..], &[leaf]].concat()), None);
            if let Some((_, shorter)) = path.split_last() {
                assert_eq!(climb(index, shorter), None);
            }
        }
    }
}
