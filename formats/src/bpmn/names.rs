//! Whether a step's name tells a reader anything.

use braid_schema::{Dataset, Step, words};

use super::text::tidy;

/// The words of the names that tools and importers give new steps, and the usual short forms of their types.
const STOCK_WORDS: &str = "a abort add agg aggregate aggregator all and append by calc calculator call case changing \
    column columns command compute conditional constant constants conversion copy csv data database db dbinput dboutput \
    dedupe delete derive derived destination dimension distinct do dummy excel exp expand expression false field fields fil \
    file filter flat for formula from funnel generate get grid group having hashset in input insert jnr job join joiner limit \
    lkp log lookup map mapper mapping memory merge multicast new node nothing nrm of ole op operation order out output pass \
    pipeline project projection query read rename replace result rnk router row rows rtr select seq sequence sequential set \
    slowly sort sorted sorter source specification split splitter sq sql src srt start step stream string strings switch \
    table target text tgt the to transform transformation transformer true union unique upd update ups upsert value values \
    variable variables where window workflow write \
    表输入 表输出 字段选择 过滤记录 排序记录 记录集连接 数据库查询 流查询 计算器 增加常量 增加序列 去除重复记录 分组 插入 更新 空操作 什么也不做 转换 作业 \
    值映射 映射 子转换 维度查询 联合查询";

/// Whether the name has a word beyond stock words, numbers, the step's type, its datasets and the one whose rows it gets.
pub(super) fn is_telling(step: &Step, subject: Option<&Dataset>) -> bool {
    let datasets = step.operation.datasets().chain(subject);
    let known = step.vendor_type.as_deref().into_iter().chain(datasets.map(|dataset| &*dataset.name));
    let known: Vec<String> = known.take(8).flat_map(|name| words(&tidy(name))).collect();
    let is_stock = |word: &str| {
        // PowerCenter names a new filter FILTRANS.
        let stem = word.strip_suffix("trans").unwrap_or(word);
        STOCK_WORDS.split_whitespace().any(|stock| stock == stem)
    };
    words(&tidy(step.name_in_file())).iter().any(|word| word.len() > 1 && !known.contains(word) && !is_stock(word))
}

/// A name such as `exp_Detail_Count` helps to find the step in its tool, and says little to anyone else.
pub(super) fn is_identifier(name: &str) -> bool {
    name.contains('_') && !name.contains(' ')
}
