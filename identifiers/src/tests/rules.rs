use crate::rule_score;

#[test]
fn a_rule_outranks_talk_with_the_same_words() {
    for (rule, talk) in [
        ("Never restart the queue without asking me.", "I never saw such a long queue."),
        ("My nephew is allergic to kiwi.", "My nephew ate a kiwi yesterday."),
        ("Quotes go to Farida for approval.", "Did Farida like the quote?"),
        ("You may use the network again from now on.", "The network went down again."),
        ("Retries must stay below three.", "ERROR retries must be an integer"),
        ("No cambies nunca los precios.", "Nunca había visto esos precios."),
        ("Termine bitte immer erst mit mir abstimmen.", "Der Termin gestern war lustig."),
        ("Не меняй цены без моего согласия.", "Вчера цены опять выросли."),
        ("不要修改价格表。", "昨天看了价格表，真贵。"),
        ("価格表は変更しないでください。", "昨日、価格表を見ました。"),
    ] {
        assert!(rule_score(rule) > rule_score(talk), "{rule}");
    }
}

#[test]
fn repeating_a_word_gains_nothing() {
    assert_eq!(rule_score(&"never ".repeat(3)), rule_score(&"never ".repeat(100)));
}
