use super::*;

#[test]
#[ignore = "needs scripts/test"]
fn what_unpacks_past_its_limit_is_refused_and_the_rest_is_used() {
    let shop = Workshop::new();
    shop.sh("cc -O2 -g -DNAME=hot $W/named.c -o app; truncate -s 65M zeros
        objcopy --update-section .debug_str=zeros app large
        objcopy --compress-debug-sections=zstd large section
        xz -0 -c zeros > zeros.xz; objcopy -S --add-section .gnu_debugdata=zeros.xz app mini");
    let start = shop.offset("app", shop.extent("app", "hot").start);
    for (file, section, name) in
        [("section", ".debug_str", Some("hot")), ("mini", ".gnu_debugdata", None)]
    {
        let (table, symbolizer) = shop.load(file);
        assert_eq!(name_at(&table, start), name);
        table.frames(start, 0);
        let path = shop.path(file);
        let expected = format!(
            "cannot read {section} of {}: it unpacks to more than its limit of 64.0 MiB\n",
            path.display()
        );
        assert_eq!(warnings(&symbolizer), expected);
    }
}
