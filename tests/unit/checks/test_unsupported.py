import pytest

from agency.checks import unsupported

# A claim, then its quotes, with " // " between them.
SUPPORTED = """
It cost 1.2 million. // It cost 1,200,000.
It cost $1.2m. // It cost 1 200 000 dollars.
It cost 1,200,000. // It cost 1.200.000.
收入为120万。 // 收入为一百二十万。
收入为一百二十万元。 // 收入为１，２００，０００元。
收入为1.2亿元。 // 收入为1亿2000万元。
收入为15000元。 // 收入为一万五。
收入为3.5亿。 // 收入为三点五亿。
It grew 3.5%. // Il a augmenté de 3,5 %.
Der Umsatz lag bei 1200 Euro. // Der Umsatz betrug 1.200 €.
Es kostete 2,5 Mio. Euro. // Die Kosten: 2.500.000 EUR
It grew 12%. // It grew 12 percent.
增长了12%。 // 增长了百分之十二。
增长了30%。 // 增长了三成。
There were 12. // There were twelve.
There were 12. // There were a dozen.
There were 24. // There were two dozen.
There were 121. // There were one hundred and twenty-one.
Il y a 90 salariés. // Il y a quatre-vingt-dix salariés dans la société.
It came 3rd. // It came third.
It sold 3 million. // It sold 3 to 5 million.
It sold 3-5 million. // It sold between 3 million and 5 million.
It grew 3%. // It grew 3–5%.
It sold 345. // 12,345,678
It sold 345. // bolts,12,345,678
It earned $240 million. // (in millions) // Revenue | 240
收入为240万元。 // 单位：万元 // 收入 240
The margin was 12.5%. // Margin (%) // 2023 | 12.5
It lost -$5 million. // (in millions) // Income | $(5)
It fell 5%. // Change: -5%
It took 3 -5 days. // It took 3 to 5 days.
It sold about 1.2 million. // It sold 1,234,567.
It sold over 1,000. // It sold 1,043.
It sold nearly 1,000. // It sold 987.
售出约120万件。 // 售出1,234,567件。
售出1000多件。 // 售出1043件。
It cost $3.10. // It cost 3.1 dollars.
The rate is 2.5. // The rate is 2.50.
It needs Python 3.10. // It needs Python 3.10.2.
It needs version 2.1. // It needs v2.1.
It ran until 2020. // It ran 2019–20.
It began in the 1990s. // It began in 1994.
始于20世纪90年代。 // 始于1990年代。
It sold five hundred million. // It sold 500,000,000.
See INV-1234. // invoice inv 1234
See PEP 572. // See :pep:`572`.
Sales rose in Q3. // Sales rose in the third quarter.
It opens at 2:30 pm. // It opens at 14:30.
下午2点半开会。 // 会议时间 14:30
It began in March 2024. // 2024-03-05
It began on 5 March 2024. // 二〇二四年三月五日
It began on March 5, 2024. // 05-Mar-2024
It began on 2024-03-05. // le 5 mars 2024
It began on 5 March 2024. // el 5 de marzo de 2024
It began on 5 March 2024. // on 5 March // in 2024
It began on 1 February 2024. // 01/02/2024
It began on January 2, 2024. // 01/02/2024
It began in 2024. // 01/02/24
It began in June 1749. // between June and November 1749
It ended on 7 March 2024. // March 5-7, 2024
It began on Monday. // Mon, 4 Mar 2024
会议在周一举行。 // 会议于星期一举行。
Only 5 may enter. // The limit is 5.
Smith spoke. // John A. Smith spoke.
John Smith spoke. // John A. Smith spoke.
John Smith spoke. // Speaker: SMITH, JOHN
It was Celeron's plan. // Céloron and Céleron planned it.
It is sold in the US. // It is sold in the U.S. only.
It is sold in the U.S. // It is sold in the United States.
It was sold to Microsoft. // It was sold to Micro-\\nsoft.
It uses APIs. // It uses an API.
It is a European firm. // The firm is in Europe.
He left Warsaw University. // He left the University of Warsaw.
Google CEO Sundar Pichai spoke. // Sundar Pichai, CEO of Google, spoke.
Revenue rose. Overall, the year was good. // nothing
The document says so. Net income fell. Young people left. // nothing
Quarterly Revenue Rises After Strong Demand // nothing
Der Bericht nennt die Gründe für den Umsatzrückgang. // nichts
Selon le rapport, les ventes ont augmenté. // rien
一些人十分重视统一的标准，万一失败，第一要有一个方案。 // 无
城市的文明程度和道德水平提高了。 // 无
张伟访问了台湾。 // 張偉訪問了臺灣。
他写了《论自由》。 // 他的著作论自由
million one three second may march monday // nothing
"""

# A claim, what it is faulted for, then its quotes.
UNSUPPORTED = """
It cost 500 million. // 500 million // It cost 240 million.
It sold 24. // 24 // It sold 240 in 1924.
It cost 240 billion. // 240 billion // It cost 240 million.
It cost 240. // 240 // It cost 240 million.
It grew 5%. // 5% // It grew 5, or 0.5%.
It grew 5. // 5 // It grew 5%.
It cost $5. // $5 // It cost €5.
It was -5. // -5 // It was 3-5.
It sold 200. // 200 // It sold 1,200,000 in all.
It is 1.2. // 1.2 // It is 1,200.
It sold 24. // 24 // It opened on 2024-03-24.
It sold 1.2 million. // 1.2 million // It sold 1,234,567.
It sold about 1.3 million. // 1.3 million // It sold 1,234,567.
It sold over 1,000. // 1,000 // It sold 987.
It sold about 1,000. // 1,000 // It sold 1,400.
It sold about 2,000. // 2,000 // It sold well in 2024.
it sold five hundred million // five hundred million // It sold 240 million.
it grew forty percent // forty percent // It grew 14%.
Twelve people left. // Twelve // Ten people left.
收入为１３０万。 // １３０万 // 收入为120万。
增长了百分之十三。 // 百分之十三 // 增长了12%。
有五名员工。 // 五 // 有三名员工。
It needs Python 3.10. // 3.10 // It needs Python 3.1.
It needs Python 3.1. // 3.1 // It needs Python 3.10.
It needs 1.2.4. // 1.2.4 // It needs 1.2.3.
See INV-1235. // INV-1235 // See INV-1234 and item 1235.
See PEP 573. // 573 // See PEP 572.
Call read_file. // read_file // Call write_file to read.
It opens at 2:30 am. // 2:30 am // It opens at 14:30.
It began on 5 March 2024. // 5 March 2024 // in March 2024
It began on 5 March 2024. // 5 March 2024 // 5 March 2023 // 6 June 2024
It began in April 2024. // April 2024 // 2024-03-05
It began in May. // May // It may begin in June.
It began on Tuesday. // Tuesday // It began on Monday.
Il a commencé en avril. // avril // Il a commencé en mars.
始于2024年4月5日。 // 2024年4月5日 // 始于2024年3月5日。
John Smith spoke. // John Smith // John Brown and Mary Smith spoke.
John Smith spoke. // John Smith // Mary Smith, John Brown
Microsoft bought it. // Microsoft // Someone bought it.
Johnson said so. // Johnson // He said so.
Google bought it. // Google // Someone bought it.
Apple bought it. // Apple // Someone bought it.
It runs on the iPhone. // iPhone // It runs on phones.
It went to Austria. // Austria // It went to Australia.
Revenue Rises After Microsoft Deal // Microsoft // a deal
Der Bericht wurde von Microsoft verfasst. // Microsoft // Der Text ist neu.
Der Plan kam von Thomas Schmidt. // Thomas Schmidt // Der Plan ist neu.
腾讯收购了它。 // 腾讯 // 有人收购了它。
该公司使用Kafka。 // Kafka // 该公司使用Redis。
他写了《论自由》。 // 《论自由》 // 他写了《论忏悔》。
张伟出席了会议。 // 张伟 // 李明出席了会议。
会议在上海举行。 // 上海 // 会议在北京举行。
"""


def parts(line):
    return line.replace("\\n", "\n").split(" // ")


@pytest.mark.parametrize("line", SUPPORTED.strip().splitlines())
def test_a_faithful_claim_passes(line):
    claim, *quotes = parts(line)
    assert unsupported(claim, quotes) == []


@pytest.mark.parametrize("line", UNSUPPORTED.strip().splitlines())
def test_an_invented_fact_is_named(line):
    claim, fact, *quotes = parts(line)
    assert unsupported(claim, quotes) == [fact]


def test_facts_come_in_order_without_repeats():
    claim = "Nokia paid $5 on 3 May, and Nokia paid $5 to Ericsson."
    assert unsupported(claim, []) == ["Nokia", "$5", "3 May", "Ericsson"]


def test_a_figure_does_not_run_on_into_the_next_quote():
    assert unsupported("It sold 5 million.", ["It sold 5", "million were made"]) == ["5 million"]
