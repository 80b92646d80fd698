import js from '@eslint/js';

const MARKUP = ['innerHTML', 'outerHTML', 'insertAdjacentHTML', 'setHTMLUnsafe', 'srcdoc'];

export default [
    js.configs.recommended,
    {
        rules: {
            eqeqeq: 'error',
            'max-len': ['error', 120],
            'no-eval': 'error',
            'no-new-func': 'error',
            'no-restricted-properties': ['error', ...MARKUP.map(property => ({property}))],
            'no-shadow': 'error',
            'no-undef': 'off', // tsc knows the page's names across its files, and the tests' are met by running them.
            'no-var': 'error',
            'prefer-const': 'error',
            semi: 'error',
        },
    },
    {
        files: ['report/html/page/*.js'],
        languageOptions: {sourceType: 'script', parserOptions: {ecmaFeatures: {impliedStrict: true}}},
        rules: {'no-unused-vars': ['error', {vars: 'local'}]},
    },
];
