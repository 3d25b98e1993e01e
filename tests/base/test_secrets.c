/* What in a command is masked, and what is not. */
#include "base/secrets.h"
#include "base/string_list.h"

#include "sketch.h"

/* The words are parted by tabs, and the secrets are in brackets. */
static void command_check(const char *marked)
{
    hr_strings words = {0}, expected = {0};
    bool in_secret = false;
    HR_PUSH(words, hr_string_copy(""));
    HR_PUSH(expected, hr_string_copy(""));
    for (const char *at = marked; *at; at++) {
        if (*at == '\t') {
            HR_PUSH(words, hr_string_copy(""));
            HR_PUSH(expected, hr_string_copy(""));
        } else if (*at == '[' || *at == ']') {
            in_secret = *at == '[';
            HR_SAY_MORE(expected, "%s", in_secret ? HR_SECRET_MASK : "");
        } else {
            HR_SAY_MORE(words, "%c", *at);
            HR_SAY_MORE(expected, "%.*s", in_secret ? 0 : 1, at);
        }
    }
    hr_secrets secrets = hr_secrets_find(words.items, words.count);
    hr_secrets_mask(words.items, words.count);
    for (size_t i = 0; i < words.count; i++)
        assert_string_equal(words.items[i], expected.items[i]);
    /* A study that is resumed must find each mask again. */
    hr_secrets masks = hr_secrets_find(words.items, words.count);
    assert_int_equal(masks.count, secrets.count);
    HR_EACH (mask, masks)
        assert_int_equal(mask->end - mask->start, strlen(HR_SECRET_MASK));
    free(masks.items);
    free(secrets.items);
    hr_strings_free(&words);
    hr_strings_free(&expected);
}

static void values_with_the_names_of_secrets_are_masked(void **state)
{
    (void)state;
    static const char *const commands[] = {
        "app\t--token=[X]\t-n\t3",
        "app\t--password\t[two words]\tinput",
        "app\t-password\t[-x1]\t--ToKeN=[a;b c]",
        "java\t-Dapi.key=[X]\t-Dkey=[X]\t-DaccessKey=[X]",
        "env\tAPI_KEY=[X]\tPGPASSWORD=[X]\tMYSQL_PWD=[X]\tDB_PASS=[X]\tapi_key_2=[X]\tapp",
        "app\t--env=AWS_SECRET_ACCESS_KEY=[a/b+c=]\t--client-secret\t[12]",
        "app\t--db=postgres://me:[p@s:s]@host:5432/db\thttps://h/?n=1&token=[X]&m=2",
        "curl\t-H\tAuthorization: [Bearer X]\t-H\tX-Api-Key: [X]",
        "sh\t-c\tAPI_KEY=[X] app --token=[Y] -n 3; app --password [Z]|wc",
        "bash\t-lc\tapp --token='[a b]' \"--secret=[c d]\" --password \"[e f]\" -n 3",
        "sh\t-c\tapp --token \\\n [X] 'ftp://me:[X]@h' --key='[$x]' -H 'Cookie: [a=b]'",
        "sh\t-c\tssh host \"app --token [X] -n 3\" && sh -c 'KEY=[X] app'",
        "app\t--launcher=env TOKEN=[X] srun\t--run='app --token [X]'",
    };
    for (size_t i = 0; i < HR_LENGTH(commands); i++)
        command_check(commands[i]);
}

static void innocent_ones_are_kept(void **state)
{
    (void)state;
    static const char *const commands[] = {
        "app\t--tokens=512\t--keyframes\t10\t--max-tokens\t100\t--passes\t3\t--pass\t2",
        "app\t--monkey=a\t--bypass\tx\t--sort-key=name\t--key-size\t256\t--author=me",
        "app\t--token-file=t.txt\t--no-password\tinput\t--password\t--verbose\t--token=",
        "env\tPWD=/home\tapp\ttoken\tinput\t--max_token=5\t--key\t{key}\t",
        "app\thttps://host:8080/a@b\tssh://me@host:22/\t://\t=\t'\t\\\t: ",
        "sh\t-c\tapp --token=$T --password \"${P}\" --key $(cat k) --auth; echo it's",
    };
    for (size_t i = 0; i < HR_LENGTH(commands); i++)
        command_check(commands[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_with_the_names_of_secrets_are_masked),
        cmocka_unit_test(innocent_ones_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
